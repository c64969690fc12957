<rule version="1" name="prices">
  <about license="CC0-1.0">
    Reads the price and stock of each product into out/prices/prices.csv. Put spaces between the addresses:
    webant run prices urls="https://a.example/p/1 https://b.example/item/2"
    After a later run, webant changes out/prices shows what has changed.
  </about>
  <param name="urls"/>
  <start url="{{ urls.split()[n - 1] }}" page="product">
    <range name="n" from="1" to="{{ urls.split() | length }}"/>
  </start>
  <page name="product">
    <record name="product" key="url">
      <field name="url" value="{{ page.url }}"/>
      <field name="title" auto="title"/>
      <field name="price" auto="price"/>
      <field name="currency" auto="currency"/>
      <field name="available" auto="available"/>
      <field name="sku" auto="sku"/>
      <field name="brand" auto="brand"/>
      <field name="image" auto="image"/>
    </record>
  </page>
  <publish record="product" file="prices.csv"/>
</rule>
