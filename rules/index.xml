<rule version="1" name="index">
  <about license="CC0-1.0">
    Indexes the pages, PDFs and MP3s in the folder of a URL:
    webant run index site=https://docs.example/manual/ and then webant search index WORDS
  </about>
  <param name="site"/>
  <start url="{{ site }}" page="any"/>
  <boundary start="folder"/>
  <page name="any">
    <follow page="any"/>
    <index/>
  </page>
</rule>
