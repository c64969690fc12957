<rule version="1" name="hosts">
  <about license="CC0-1.0">
    Indexes the hosts that wait in the hostlist, by priority:
    webant hosts out/hosts https://a.example https://b.example and then webant run hosts
  </about>
  <start hostlist="true" page="any"/>
  <page name="any">
    <follow page="any"/>
    <index/>
  </page>
</rule>
