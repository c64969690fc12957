<rule version="1" name="json-api">
  <about license="CC0-1.0" revision="1">
    Pages through a JSON API by its cursor, keeps a table, and tells another system what is new or has changed.
    webant run json-api api=https://api.example/v1/ receiver=https://erp.example/orders --params tokens.env
  </about>
  <param name="api"/>
  <param name="receiver"/>
  <param name="api_token" type="secret"/>
  <param name="receiver_token" type="secret"/>

  <header name="Authorization" value="Bearer {{ api_token }}"/>
  <start url="{{ api }}orders" page="orders"/>

  <page name="orders">
    <record name="order" json="data" key="id">
      <!-- With no selector, a field reads the member of its own name. -->
      <field name="id" type="integer"/>
      <field name="customer" json="customer.name"/>
      <field name="total" type="decimal"/>
      <field name="placed" json="created" type="datetime" format="unix"/>
      <record name="lines" json="items" key="sku">
        <field name="sku" type="text"/>
        <field name="quantity" type="integer"/>
      </record>
    </record>
    <field name="cursor" json="next_cursor"/>
    <follow page="orders" if="cursor">
      <query name="cursor" value="{{ cursor }}"/>
    </follow>
  </page>

  <publish record="order" table="orders" missing="mark"/>
  <publish record="order" url="{{ receiver }}">
    <header name="Authorization" value="Bearer {{ receiver_token }}"/>
  </publish>
</rule>
