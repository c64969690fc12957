<rule version="1" name="forum">
  <about license="CC0-1.0" revision="1">
    Signs in to a forum, and keeps each thread with all its posts. Put password=... in forum.env:
    webant run forum site=https://forum.example/ user=me --params forum.env
  </about>
  <param name="site"/>
  <param name="user"/>
  <param name="password" type="secret"/>

  <login url="{{ site }}login" form="form#login" ok="a.logout">
    <data name="username" value="{{ user }}"/>
    <data name="password" value="{{ password }}"/>
  </login>
  <start url="{{ site }}board" page="board"/>
  <ignore query="sid"/>

  <page name="board">
    <follow css="a.thread" page="thread"/>
    <follow css="a[rel=next]" page="board"/>
  </page>

  <page name="thread">
    <record name="thread" key="id">
      <field name="id" from="page.url" regex="thread/(\d+)" type="integer"/>
      <field name="title" css="h1"/>
      <record name="posts" css=".post" key="number">
        <field name="number" attr="data-id" type="integer"/>
        <field name="author" css=".author"/>
        <field name="text" css=".message" as="markdown">
          <remove css=".signature"/>
        </field>
        <field name="attachments" css="a.attachment" type="file" all="true"/>
      </record>
      <!-- A long thread goes on over several pages, and stays one record. -->
      <more css="a[rel=next]"/>
    </record>
  </page>

  <!-- The posts by themselves, each with its thread's title. -->
  <publish record="thread.posts" file="posts.xlsx">
    <column name="thread" value="{{ title }}"/>
    <column name="number"/>
    <column name="author"/>
    <column name="text"/>
  </publish>
  <publish record="thread" file="threads/{{ id }}.md">
    <template>
      # {{ title }}
      {% for post in posts %}
      ## {{ post.author }}

      {{ post.text }}
      {% endfor %}
    </template>
  </publish>
</rule>
