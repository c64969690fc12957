<rule version="1" name="directory">
  <about license="CC0-1.0">
    Sorts the links that a directory site lists into your own categories, without fetching them:
    webant run directory site=https://links.example/ and then open out/directory/catalogue.html
  </about>
  <param name="site"/>
  <start url="{{ site }}" page="any"/>

  <!-- A name is evidence too. Words may be a list or sentences, in any of the site's languages. -->
  <categories>
    <category name="Science" words="research, laboratory, institute, 科学, 研究, 实验室">
      <category name="Physics" words="quantum, particles, astronomy, 物理, 量子, 天文"/>
      <category name="Biology" words="genetics, species, plants, animals, 生物, 基因"/>
    </category>
    <category name="Arts" words="culture, museum, painting, film, 艺术, 文化, 电影">
      <category name="Music" words="concert, songs, orchestra, jazz, 音乐, 歌曲"/>
      <category name="Literature" words="books, poetry, novels, 文学, 小说, 读书"/>
    </category>
    <category name="Computing" words="software, programming, computer, 软件, 编程, 电脑"/>
    <category name="Education" words="school, university, courses, 教育, 大学, 学校"/>
    <category name="News" words="newspaper, headlines, journalism, 新闻, 日报"/>
    <category name="Sport" words="football, basketball, tennis, 体育, 足球, 篮球"/>
    <category name="Travel" words="hotels, flights, tourism, 旅游, 酒店, 机票"/>
  </categories>

  <page name="any">
    <follow page="any"/>
    <classify/>
  </page>
  <publish record="catalogue" file="catalogue.jsonl"/>
</rule>
