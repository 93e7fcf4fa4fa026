"""Keeping what the API answered, and telling whether a later release still answers the same."""

from tests.support.upgrade.intended import intended_changes

# These fields may differ, because they say what time it is.
CLOCKS = {"server_time", "exported_at", "elapsed_seconds"}


def differences(old, new, place=""):
    """Describe each change but for new fields, clocks and intended changes. Even 1 to 1.0 or true is a change."""
    if type(old) is type(new) is dict:
        intended = intended_changes(old, new)
        for name, value in old.items():
            if name not in new:
                yield f"{place}.{name} has vanished"
            elif name not in intended and (name not in CLOCKS or type(value) is not type(new[name])):
                yield from differences(value, new[name], f"{place}.{name}")
    elif type(old) is type(new) is list:
        if len(old) != len(new):
            yield f"{place} had {len(old)} items, and has {len(new)}"
        for index, pair in enumerate(zip(old, new, strict=False)):
            yield from differences(*pair, f"{place}[{index}]")
    elif type(old) is not type(new) or old != new:
        yield f"{place} was {old!r}, and is {new!r}"


class Answers:
    """`callers` are by name. Their tokens and their server's address outlast the upgrade."""

    def __init__(self, callers):
        self._callers, self._kept = callers, []

    def keep(self, who, path, body=None):
        """A GET or, with a body, a POST that changes nothing."""
        answer = self._ask(who, path, body)
        assert answer.status == 200, (who, path, answer.body)
        self._kept.append((who, path, body, answer.body))
        return answer.body

    def keep_pages(self, who, path):
        """Each page is asked for again by its old link, so old cursors must go on working."""
        results = []
        while path:
            page = self.keep(who, path.removeprefix(self._callers[who].server))
            results, path = results + page["results"], page["next"]
        return results

    def __getitem__(self, who_and_path):
        return next(kept for who, path, _, kept in self._kept if (who, path) == who_and_path)

    def changes(self, only=None):
        found = []
        for who, path, body, kept in (each for each in self._kept if only in (None, each[0])):
            answer, place = self._ask(who, path, body), f"{who}: {path}"
            if answer.status == 200:
                found += differences(kept, answer.body, place)
            else:
                found.append(f"{place} is answered {answer.status}: {answer.body}")
        return found

    def _ask(self, who, path, body):
        return self._callers[who].send("POST" if body else "GET", path, body)
