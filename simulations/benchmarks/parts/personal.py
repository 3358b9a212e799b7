"""A person's links, forty to a folder, and a serving colleague who has half as many on the same topics."""

import json
from itertools import count

from p2pagent import Bookmarks
from simulations.benchmarks.inputs import Inputs, write_lines
from tests.support import oai
from tests.support.processes import Agent, form_group

USUAL, UNIT = 1000, "links"
PILE = 20  # one link in so many is in a pile to organise, and as many again are in each further file


def run(timer, folder, stack, size, seed):
    inputs = Inputs(max(size // 40, 4), seed)
    owner, colleague = Agent(folder / "owner", name="owner"), Agent(folder / "colleague", name="colleague")
    links = list(inputs.links(size))
    for link in links[::PILE]:
        link["folder"] = ["Pile"]
    links += [link | {"folder": ["Copies"]} for link in links[-6:]]  # so that there are always proposals
    timer.command(owner, "bookmarks import", write_lines(folder / "links.jsonl", links))
    with Bookmarks(colleague.home) as theirs:
        timer.call(theirs.import_file, write_lines(folder / "theirs.jsonl", inputs.links(size // 2)), remark="half")
        stack.callback(colleague.stop)
        form_group(colleague.start(), owner)
        theirs.share("/", right="modify")

    work = _Work(timer, owner, folder, inputs, size, stack.enter_context(oai.Site()))
    work.by_command()
    with Bookmarks(owner.home) as bookmarks:
        work.in_python(bookmarks)
        stack.callback(owner.stop)
        timer.serve(owner)
        work.on_the_page(bookmarks)


class _Work:
    """The same things are done through each interface, each time to other links."""

    def __init__(self, timer, owner, folder, inputs, size, site):
        self.timer, self.owner, self._folder, self._inputs, self._size = timer, owner, folder, inputs, size
        self.large, self._site, self._numbers = "/".join(inputs.folder(0)), site, count()

    def link(self):
        link = next(self._inputs.links(1))
        return link["url"], link["title"]

    def file(self):
        return write_lines(self._folder / f"more-{next(self._numbers)}.jsonl", self._inputs.links(self._size // PILE))

    def pages(self):
        """The name of a new folder whose links lead to a site on loopback."""
        name = f"Pages{next(self._numbers)}"
        paths = [f"/{name}/{number}" for number in range(self._size // 200 + 1)]
        self._site.replies |= {
            path: f"<title>A page</title><p>{' '.join(self._inputs.words(0, 800))}" for path in paths
        }
        links = ({"folder": [name], "url": self._site.address + path, "title": ""} for path in paths)
        self.owner.run("bookmarks", "import", write_lines(self._folder / "pages.jsonl", links))
        return name

    def by_command(self):
        def timed(name, *arguments):
            return self.timer.command(self.owner, f"bookmarks {name}", *arguments)

        (url, title), followed = self.link(), self.file()
        timed("share", "Part 0")
        timed("sync, first")
        first, *_, last = (each["url"] for each in json.loads(timed("suggestions", "--json"))["suggestions"])
        for name in ("list", "folders", "export", "feed", "community", "sent", "history", "sources"):
            timed(name)
        timed("browse", "colleague")
        timed("give", "colleague", self.large, self.link()[0])
        timed("accept", first)
        timed("reject", last)
        timed("classify", url, "--title", title)
        timed("add", url, "--title", title)
        timed("add-folder", "New")
        timed("move", url, "New")
        timed("rename", url, "Another title")
        timed("move-folder", "New", "Newer")
        timed("delete", url)
        timed("undo")
        timed("delete-folder", "Newer")
        timed("unshare", "Part 0")
        timed("organise")
        timed("watch", followed, "--once")
        timed("unwatch", followed)
        timed("fetch, one link in 200", self.pages(), "--allow-private")

    def in_python(self, bookmarks):
        call, (url, title), followed = self.timer.call, self.link(), self.file()
        call(bookmarks.classify, url, title, again=True)
        call(bookmarks.share, "Part 0")
        call(bookmarks.sync)
        first = call(bookmarks.suggestions, again=True)[0].url
        for name in ("links", "folders", "export", "feed", "community", "sent", "rules", "sources"):
            call(getattr(bookmarks, name), again=True)
        call(bookmarks.readers, "Part 0", again=True)
        call(bookmarks.seen_by, "colleague", again=True)
        call(bookmarks.browse, "colleague")
        call(bookmarks.give, "colleague", self.large, self.link()[0])
        call(bookmarks.accept, first)
        call(bookmarks.suggestions, remark="after accepting one")
        call(bookmarks.reject, bookmarks.suggestions()[-1].url)
        call(bookmarks.add, url, title=title)
        call(bookmarks.add_folder, "New")
        call(bookmarks.move, url, "New")
        call(bookmarks.rename, url, "Another title")
        call(bookmarks.move_folder, "New", "Newer")
        call(bookmarks.delete, url)
        call(bookmarks.undo)
        call(bookmarks.delete_folder, "Newer")
        call(bookmarks.unshare, "Part 0")
        first, *_, last = (each.id for each in call(bookmarks.proposals, again=True) if each.kind == "duplicate")
        call(bookmarks.accept_proposal, first)
        call(bookmarks.reject_proposal, last)
        call(bookmarks.organise, self.large, remark="the largest folder")
        call(bookmarks.watch, followed)
        call(bookmarks.catch_up, at_once=True)
        call(bookmarks.unwatch, str(followed))
        call(bookmarks.fetch, self.pages(), allow_private=True, remark="one link in 200")

    def on_the_page(self, bookmarks):
        """A form's time includes the page that it leads back to."""

        def get(route, **values):
            self.timer.request(self.owner, f"GET /bookmarks{route}", **values)

        def post(name, **values):
            self.timer.request(self.owner, f"POST /bookmarks/{name}", **values)

        def folder(path):
            return bookmarks.agent.collection.current().find_folder(tuple(path.split("/")))

        (url, title), followed = self.link(), self.file()
        member = next(iter(bookmarks.agent.node.directory.peers().values()))
        everyone = json.dumps(["group", member.group, ""])
        self.timer.request(self.owner, "GET /")
        for route in ("", "/members", "/sent", "/history", "/files", "/organise", "/stamp"):
            get(route)
        get("/static/{file}", file="page.js")
        get("/folders/{id}", id=folder("Pile"))
        get("/folders/{id}.atom", id=0)
        get("/links/{id}", id=1)
        get("/members/{id}", id=member.id)
        get("/save", url=url, title=title)
        get("/export.{format}", format="html")
        first, *_, last = bookmarks.suggestions()
        post("accept", url=first.url, folder=folder("/".join(first.folder)))
        post("reject", url=last.url, folder=folder("/".join(last.folder)))
        post("add-folder", path="New")
        post("add", url=url, title=title, path=self.large)
        link = bookmarks.agent.collection.current().find_links(url, None)[0].id
        post("move", link=link, path="New")
        post("rename", link=link, title="Another title")
        post("move-folder", folder=folder("New"), path="Newer")
        post("delete", link=link)
        post("undo")
        post("delete-folder", folder=folder("Newer"))
        post("share", folder=folder("Part 1"), audience=everyone)
        post("unshare", folder=folder("Part 1"), audience=everyone)
        post("browse", member=member.id)
        post("give", member=member.id, path=self.large, url=self.link()[0])
        post("organise")
        first, *_, last = (each.id for each in bookmarks.proposals() if each.kind == "duplicate")
        post("accept-proposal", proposal=first)
        post("reject-proposal", proposal=last)
        post("watch", source=followed)
        post("trust", source=bookmarks.sources()[0].name)
        post("unwatch", source=followed)
        head = '--cut\r\nContent-Disposition: form-data; name="file"; filename="more.jsonl"\r\n\r\n'
        upload = f"{head}{self.file().read_text()}\r\n--cut--\r\n"
        post("import", body=upload, headers={"Content-Type": "multipart/form-data; boundary=cut"})
        post("sync")
