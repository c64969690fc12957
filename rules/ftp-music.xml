<!-- Old Chinese tags and file names are in GBK. Those in Unicode are read as such whatever this says. -->
<rule version="1" name="ftp-music" encoding="gbk">
  <about license="CC0-1.0" revision="1">
    Walks an FTP folder, and lists its MP3 files with their tags. Put password=... in ftp.env:
    webant run ftp-music site=ftp://music.example/albums/ user=me --params ftp.env
  </about>
  <param name="site"/>
  <param name="user"/>
  <param name="password" type="secret"/>

  <login type="basic" user="{{ user }}" password="{{ password }}"/>
  <start url="{{ site }}" page="folder"/>
  <boundary prefix="{{ site }}"/>

  <page name="folder">
    <follow css="a.folder" page="folder"/>
    <follow css="a.file" match="(?i)\.mp3$" page="song"/>
  </page>

  <page name="song">
    <record name="song" key="url">
      <field name="url" from="page.url"/>
      <field name="title" auto="title"/>
      <field name="artist" auto="artist"/>
      <field name="album" auto="album"/>
      <field name="seconds" auto="duration"/>
      <field name="size" auto="size"/>
      <field name="md5" auto="md5"/>
    </record>
  </page>

  <publish record="song" table="songs" missing="delete"/>
  <publish record="song" file="songs.xlsx" missing="delete"/>
</rule>
