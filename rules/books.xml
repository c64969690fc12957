<rule version="1" name="books">
  <about license="MIT">The books of books.toscrape.com, a site made for practising on.</about>
  <param name="site" default="https://books.toscrape.com/"/>

  <start url="{{ site }}" page="list"/>

  <page name="list">
    <follow css="article.product_pod h3 a" page="book"/>
    <follow css="li.next" page="list"/>
  </page>

  <page name="book">
    <record name="book" key="upc">
      <field name="upc" cell="UPC"/>
      <field name="title" css="h1" required="true"/>
      <field name="category" css=".breadcrumb li:nth-child(3)"/>
      <field name="price" css=".product_main .price_color" type="decimal"/>
      <field name="stock" cell="Availability" like="((*) available)" type="integer" default="0"/>
      <!-- The rating is a word in the class, as in class="star-rating Three". -->
      <field name="stars" css=".product_main .star-rating" attr="class" like="star-rating (*)" type="integer">
        <map from="One" to="1"/>
        <map from="Two" to="2"/>
        <map from="Three" to="3"/>
        <map from="Four" to="4"/>
        <map from="Five" to="5"/>
      </field>
    </record>
  </page>

  <publish record="book" file="books.csv"/>
  <publish record="book" table="books"/>
</rule>
