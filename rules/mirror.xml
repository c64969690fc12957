<rule version="1" name="mirror">
  <about license="CC0-1.0">
    Makes an offline copy of the folder of a URL, which opens from out/mirror/mirror/index.html:
    webant run mirror site=https://docs.example/manual/ and with warc=true also a web archive.
  </about>
  <param name="site"/>
  <param name="warc" default="false"/>
  <start url="{{ site }}" page="any"/>
  <boundary start="folder"/>
  <page name="any">
    <follow page="any"/>
    <mirror warc="{{ warc }}"/>
  </page>
</rule>
