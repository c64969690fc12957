<rule version="1" name="db-migration">
  <about license="CC0-1.0" revision="1">
    Moves an old site's articles into a new database, and cleans them on the way. Put old=mysql://... and
    new=postgresql://... in move.env, and look first: webant run db-migration --params move.env --dry-run
  </about>
  <param name="old" type="database"/>
  <param name="new" type="database"/>

  <start db="old" page="row"
         query="SELECT a.id, a.title, a.body, a.pubdate, a.keywords, s.name AS section
                FROM archives a LEFT JOIN sections s ON s.id = a.section_id"/>

  <!-- The page is read once for each row. -->
  <page name="row">
    <record name="article" key="id">
      <field name="id" type="integer"/>
      <field name="title" type="text" required="true"/>
      <field name="section" type="text" default="General"/>
      <field name="published" json="pubdate" type="datetime" format="unix"/>
      <!-- This drops scripts, fonts and inline styles. -->
      <field name="body" as="html"/>
      <record name="tags" json="keywords" regex="[^,，\s][^,，]*" key="tag">
        <field name="tag" type="text"/>
      </record>
    </record>
  </page>

  <publish record="article" db="new" table="articles"/>
</rule>
