from html.parser import HTMLParser

MARKUP = '<script>alert(1)</script><img src="x">'


class Page(HTMLParser):
    """A page's tags and text. Reading one checks that it runs nothing and fetches nothing."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attrs):
        assert tag not in ("script", "img", "link")
        for name, value in attrs:
            assert name != "src"
            assert not name.startswith("on")
            assert name != "href" or value.startswith("#subject-")
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += data
