"""Reading the files of a plan whose stem is `day`."""

import csv
import io
from html.parser import HTMLParser


def rows(folder, name="day.stops.csv"):
    text = (folder / name).read_text(encoding="utf-8-sig")
    return list(csv.DictReader(io.StringIO(text)))


class Page(HTMLParser):
    def __init__(self, folder):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed((folder / "day.html").read_text(encoding="utf-8"))

    @property
    def words(self):
        return list(filter(None, map(str.strip, self.texts)))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)
