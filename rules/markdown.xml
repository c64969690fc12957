<rule version="1" name="markdown">
  <about license="CC0-1.0">
    Writes the main content of each page in the folder of a URL as a Markdown file, in out/markdown/pages/:
    webant run markdown site=https://docs.example/manual/
  </about>
  <param name="site"/>
  <start url="{{ site }}" page="any"/>
  <boundary start="folder"/>
  <page name="any">
    <follow page="any"/>
    <record name="page" key="url">
      <field name="url" value="{{ page.url }}"/>
      <field name="path" value="{{ page.url.split('/', 3)[3] | urldecode }}">
        <replace regex="\.html?$|/$" with=""/>
      </field>
      <field name="title" auto="title"/>
      <field name="date" auto="date"/>
      <field name="text" auto="text" as="markdown"/>
    </record>
  </page>
  <publish record="page" file="pages/{{ path or 'index' }}.md" if="text">
    <template>
      ---
      url: {{ url }}
      {% if title %}
      title: {{ title }}
      {% endif %}
      {% if date %}
      date: {{ date }}
      {% endif %}
      ---

      {% if title %}
      # {{ title }}

      {% endif %}
      {{ text }}
    </template>
  </publish>
</rule>
