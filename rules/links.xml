<rule version="1" name="links">
  <about license="CC0-1.0">
    Lists the broken links in the folder of a URL, with the pages that hold them, in out/links/broken.csv:
    webant run links site=https://docs.example/manual/ and with external=false nothing outside is asked.
  </about>
  <param name="site"/>
  <param name="external" default="true"/>
  <start url="{{ site }}" page="any"/>
  <boundary start="folder"/>
  <page name="any">
    <follow page="any"/>
    <links external="{{ external }}"/>
  </page>
  <publish record="broken" file="broken.csv"/>
</rule>
