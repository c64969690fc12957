<rule version="1" name="news-to-cms">
  <about license="CC0-1.0" revision="1">
    Takes a site's articles, with their images, into the table of a live CMS. Run it every night:
    webant run news-to-cms site=https://news.example/ uploads=/srv/cms/uploads --params cms.env
  </about>
  <param name="site"/>
  <param name="cms" type="database"/>
  <param name="uploads" type="folder"/>
  <param name="category" default="News"/>

  <!-- A list may be a sitemap, a feed, or a robots.txt that names sitemaps. -->
  <start list="{{ site }}sitemap.xml" match="/news/." page="article"/>

  <page name="article">
    <record name="article" key="url">
      <field name="url" from="page.url"/>
      <field name="title" auto="title" required="true"/>
      <field name="author" auto="author" default=""/>
      <field name="published" auto="date" type="datetime"/>
      <!-- The images go to the folder, and the HTML points at where the CMS serves that. -->
      <field name="body" auto="text" as="html" localize="/uploads/" folder="uploads" required="true"/>
    </record>
  </page>

  <!-- Only these columns are written, so a post keeps its id and its view count. -->
  <publish record="article" db="cms" table="posts" key="source_url">
    <column name="source_url" value="{{ url }}"/>
    <column name="title"/>
    <column name="author"/>
    <column name="content" value="{{ body }}"/>
    <column name="published_at" value="{{ published }}"/>
    <!-- An editor may move or publish a post, and that stays. -->
    <column name="category_id" query="SELECT id FROM categories WHERE name = :category" update="false"/>
    <column name="status" value="draft" update="false"/>
  </publish>
</rule>
