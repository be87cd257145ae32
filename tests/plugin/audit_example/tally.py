"""A format from outside `audit`: a line `TALLY`, then `name: marks` with a `|` for each count."""

from audit.extend import DataFile, Format, TableError


class Tally(Format):
    suffixes = (".tally",)
    signature = b"TALLY"

    def read(self, file: DataFile) -> dict[str, list[str] | list[int]]:
        names, counts = [], []
        for number, line in enumerate(file.text.splitlines()[1:], 2):
            name, colon, marks = line.partition(":")
            if not colon or marks.strip("| "):
                raise TableError("bad-tally", f"Line {number} is no tally.", "Write it as `name: |||`.", number)
            names.append(name)
            counts.append(marks.count("|"))
        return {"name": names, "count": counts}
