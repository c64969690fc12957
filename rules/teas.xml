<rule version="1" name="teas">
  <about license="MIT">Every tea of the sample site (webant demo --serve), with how to brew it.</about>
  <param name="site"/>

  <start url="{{ site }}" page="home"/>

  <page name="home">
    <follow css="a.category" page="list"/>
  </page>

  <page name="list">
    <!-- The tea's own page shows neither of these two fields, so it inherits them from here. -->
    <field name="category" css="h1"/>
    <each css="article.card">
      <field name="notes" css=".notes"/>
      <follow css="h2 a" page="tea"/>
    </each>
    <follow css="a[rel=next]" page="list"/>
  </page>

  <page name="tea">
    <record name="tea" key="sku">
      <field name="sku" cell="Code"/>
      <field name="name" css="h1" required="true"/>
      <field name="chinese" css=".chinese"/>
      <field name="category" from="category"/>
      <field name="notes" from="notes"/>
      <field name="price" css=".price" type="decimal"/>
      <field name="stock" css=".stock" like="((*) left)" type="integer"/>
      <field name="harvested" cell="Harvested" type="date"/>
      <record name="steeps" css="table.steeps tbody tr">
        <field name="celsius" cell="Water" type="integer"/>
        <field name="seconds" cell="Time" type="integer"/>
      </record>
    </record>
  </page>

  <publish record="tea" file="teas.csv"/>
  <publish record="tea" table="teas"/>
</rule>
