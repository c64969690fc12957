"""Promise 6 on real applications: an administrator's mirror of everything changes nothing."""

from tests.support.applications import PASSWORD, dokuwiki, wordpress

MIRROR = r"""<rule version="1" name="all"><param name="site"/><param name="password" type="secret"/>
  LOGIN
  <start url="{{ site }}" page="any"/>
  <stop regex="^(?!http://127\.0\.0\.1:)"/>
  <limits depth="4"/>
  <page name="any"><follow page="any"/><mirror/><links external="false"/></page>
  <publish record="broken" file="broken.csv"/>
</rule>"""


def mirror(job, url, login):
    """What was asked for. The stop-list keeps it from every other host."""
    (job.folder / "secret.env").write_text(f"password={PASSWORD}\n")
    job.run(MIRROR.replace("LOGIN", login), url, "--params", "secret.env")
    return set((job.folder / "asked").read_text().splitlines())


def test_wordpress(job, new_database):
    database = new_database("mariadb")
    login = """<login url="{{ site }}wp-login.php" form="#loginform" ok="#wpadminbar">
      <data name="log" value="admin"/><data name="pwd" value="{{ password }}"/></login>"""
    queries = [
        *(f"wp_{table}" for table in ("posts", "terms", "term_taxonomy", "term_relationships", "comments", "users")),
        # Locks are in here. So is a cache that WordPress fills whenever it shows its privacy guide.
        "wp_postmeta WHERE meta_key != '_wp_suggested_privacy_policy_content'",
        "wp_options WHERE option_name IN ('active_plugins', 'stylesheet')",
    ]

    def content():
        return {query: database.sql(f"SELECT * FROM {query}") for query in queries}

    with wordpress(job.folder / "wordpress", database) as url:
        before = content()
        asked = mirror(job, url, login)
    assert content() == before
    lists = ("edit.php", "edit.php?post_status=trash&post_type=post", "edit-tags.php?taxonomy=category", "plugins.php")
    assert {"/?p=5", "/wp-admin/edit-comments.php", *(f"/wp-admin/{one}" for one in lists)} <= asked


def test_dokuwiki(job):
    login = """<login url="{{ site }}doku.php?id=start&amp;do=login" form="#dw__login" ok=".logout">
      <data name="u" value="admin"/><data name="p" value="{{ password }}"/></login>"""
    folder = job.folder / "dokuwiki"
    patterns = ("data/pages/**/*", "data/attic/**/*", "data/**/*.lock", "data/**/*.draft", "data/**/*.mlist", "conf/*")

    def content():
        return {path: path.read_bytes() for one in patterns for path in folder.glob(one) if path.is_file()}

    with dokuwiki(folder) as url:
        before = content()
        asked = mirror(job, url, login)
    assert content() == before
    # Showing a page frees its lock, so one that was taken may have left no trace.
    assert [path for path in asked if "do=edit" in path or "sectok=" in path] == []
    assert {"/doku.php?id=delete", "/doku.php?id=sencha&do=revisions", "/doku.php?id=start&do=admin"} <= asked
