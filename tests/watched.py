"""A watched folder that a test follows step by step, in its own process."""

from gridwhy.workspace.inbox.records import Inbox
from gridwhy.workspace.notices.telling import weigh_news
from gridwhy.workspace.people import GRIDWHY, acting
from gridwhy.workspace.watching.folders import Folders
from gridwhy.workspace.watching.following import Follower
from gridwhy.workspace.watching.ledger import FAILURES, Ledger


class Watched:
    def __init__(self, workspace, path):
        self.workspace, self.path = workspace, path
        path.mkdir(exist_ok=True)
        Folders(workspace).add(str(path))
        self.restart()

    def restart(self):
        self.follower = Follower(self.workspace, self.folder)
        self.ledger = Ledger(self.workspace.database, self.folder)

    @property
    def folder(self):
        return Folders(self.workspace).watched()[0]

    @acting(GRIDWHY)
    def settle(self):
        for _ in range(3):
            while self.follower.step():
                pass
        return self.ledger.counts()

    def records(self):
        return [item for item in Inbox(self.workspace).items() if not item.demo]

    def imports(self):
        return [row[0] for row in self.workspace.database.rows("SELECT path FROM occurrences WHERE NOT demo")]

    def failures(self):
        return {file.path: file.reason for file in self.ledger.latest(FAILURES, 100)}

    def notices(self):
        weigh_news(self.workspace)
        return [row[0] for row in self.workspace.database.rows("SELECT title FROM outbox")]
