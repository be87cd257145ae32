"""The kinds of ledger entry, and their bytes."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from audit.errors import newer_format
from audit.store import layout
from audit.store.judgement import PredictionVerdict, Verdict

FORMAT = 2
LARGEST_ENTRY = 64 << 20

Digest = Annotated[str, Meta(pattern=r"\A[0-9a-f]{64}\Z")]
# Of another entry. It is only ever looked up, and a pattern would slow the reading of a large ledger.
EntryDigest = Annotated[str, Meta(min_length=64, max_length=64)]
ProtocolName = Annotated[str, Meta(pattern=r"\A[A-Za-z0-9_][A-Za-z0-9_-]{0,63}\Z")]
RunFileName = Annotated[str, Meta(pattern=r"\A[a-z0-9][a-z0-9-]{0,63}\.[a-z.]{1,15}\Z")]
Standing = Literal["prospective", "declared", "retrospective", "post-hoc"]
Ending = Literal["complete", "outside-rule", "abandoned"]
NoteKind = Literal["remark", "followed", "explanation", "inadequate", "deviation", "unregistered", "void", "withdrawal"]


class Part(Struct, kw_only=True, forbid_unknown_fields=True, omit_defaults=True, gc=False):
    pass


class Entry(Part, tag_field="kind", tag=str.lower, kw_only=True):
    """`Ledger.append` fills in the first three."""

    format: int = 0
    time: str = ""  # UTC by the writer's clock, so only a claim
    parents: list[EntryDigest] = []
    parts: dict[Digest, list[Digest]] = {}  # for a file that it names and git does not hold whole, the objects to join


class Claim(Part, kw_only=True):
    claim: str
    level: int | None = None
    despite: dict[str, str] = {}  # each weak rule that it files, with the reason


class Used(Part, kw_only=True):
    """A component as it was when an entry was written. Only a plug-in has a distribution."""

    revision: int
    distribution: str | None = None
    version: str | None = None


class Reference(Part, kw_only=True):
    filing: EntryDigest
    reason: str


class LinkedValue(Part, kw_only=True):
    at: list[str | int]
    adjudication: EntryDigest
    value: Any


class Chain(Part, kw_only=True):
    """A drand beacon that signs each round by itself, on G1."""

    key: Annotated[str, Meta(pattern=r"\A[0-9a-f]{192}\Z")]
    genesis: Annotated[int, Meta(ge=0, lt=1 << 36)]  # seconds since 1970
    period: Annotated[int, Meta(ge=1, lt=1 << 20)]


class Draw(Part, kw_only=True):
    """The round that a filing takes its seeds from."""

    chain: Chain
    round: Annotated[int, Meta(ge=1, lt=1 << 53)]
    wait: int  # seconds
    given_up: int = 0  # other rounds, which earlier revisions had fixed


class Filing(Entry, kw_only=True):
    protocol: ProtocolName
    title: str
    document: Digest
    resolved: Digest | None = None  # the protocol with every default written out; format 1 has none
    components: dict[str, Used] = {}
    source: str
    predictions: dict[str, Claim]
    pins: dict[str, Digest] = {}
    inputs: dict[str, Digest] = {}
    checklist: Digest | None = None
    revises: Reference | None = None  # an earlier revision under the same id
    amends: Reference | None = None  # another protocol
    reuses: EntryDigest | None = None  # the start of the run to analyse again
    links: list[LinkedValue] = []
    rationale: Digest | None = None  # a rehearsal's summary
    beacon: Draw | None = None

    @property
    def reads(self) -> list[str]:
        """The digests of the files that its runs are given. Reading a sealed one takes a look."""
        return [*self.inputs.values(), *self.pins.values()]

    @property
    def waits_for_import(self) -> bool:
        return self.source == "external"

    @property
    def command(self) -> str:
        """What acquires its data."""
        return f"audit import {self.protocol} FILE" if self.waits_for_import else f"audit run {self.protocol}"


class Start(Entry, kw_only=True):
    filing: EntryDigest
    attempt: Annotated[int, Meta(ge=1)]
    seed: int
    nonce: str  # keeps two branches' runs apart
    environment: Digest
    again: str | None = None
    signature: str | None = None  # of the filing's beacon round
    components: dict[str, Used] = {}  # those of the first sitting, which may be killed before it records them


class RunFile(Part, kw_only=True):
    sha256: Digest
    size: int


class Progress(Entry, kw_only=True):
    """The state of an open run, after a sitting that broke off or a wave of imported data."""

    start: EntryDigest
    records: int = 0
    files: dict[RunFileName, RunFile] = {}  # later sittings only append to these
    hashed: bool = False  # the files stay out of git
    reason: str | None = None
    sources: list[Digest] = []  # imported files, or those whose data the trials handed back
    fitted: list[str] = []  # imported columns that a pattern declares
    keyed: bool = False  # none of those is a file's own digest
    key: Digest | None = None  # the fingerprint of the key behind the pseudonyms
    known_to_git: bool = False  # an imported file was in git before the filing
    left_out: dict[str, int] = {}  # imported rows, by reason
    failed_trials: int = 0
    looks: list[dict[str, Any]] = []
    labels: list[str] = []  # shown beside every result of the run, such as `scripted`
    calls: dict[str, Any] | None = None  # totals from the journal of model calls
    environment: Digest | None = None  # where it differs from the start's
    components: dict[str, Used] = {}  # those that acquired the records of this sitting

    @property
    def too_large(self) -> bool:
        """For git."""
        return sum(file.size for name, file in self.files.items() if name != layout.WORKLOG) > layout.LARGEST_RUN


class Close(Progress, kw_only=True):
    rows: Digest | None = None  # over the digests of salted rows, and the same after an erasure
    ending: Ending
    standing: Standing
    repeats: EntryDigest | None = None  # the start of an earlier run with the same records, or a tryout


class Adjudication(Entry, kw_only=True):
    close: EntryDigest
    levels: dict[str, Verdict | None]
    predictions: dict[str, PredictionVerdict]
    tables: Digest  # the rest of the judgement
    custom: Digest | None = None  # what `python` and `command` endpoints returned
    private: Digest | None = None  # in place of that, a file beside `hashed` records
    environment: Digest
    components: dict[str, Used] = {}


class Correction(Adjudication, kw_only=True):
    """The same close, judged again after errata. The adjudication stays the recorded one."""

    errata: dict[str, list[str]] = {}  # for each prediction that differs, those that account for it


class Erasure(Entry, kw_only=True):
    """Rows were removed from a `hashed` run. It holds no figure, as one could be set against an earlier one."""

    close: EntryDigest
    reason: str
    # All so far, by their place at the close: each row's digest, or nothing if it had no salt.
    removed: dict[Annotated[int, Meta(ge=0)], Annotated[str, Meta(pattern=r"\A([0-9a-f]{64})?\Z")]]
    files: dict[RunFileName, RunFile]  # as they remain
    before: dict[str, Verdict] = {}
    after: dict[str, Verdict] = {}
    private: Digest | None = None  # what custom endpoints now return
    components: dict[str, Used] = {}


class Note(Entry, kw_only=True):
    about: EntryDigest  # a filing or a start
    type: NoteKind
    text: str
    prediction: str | None = None
    criterion: str | None = None
    codes: list[str] = []
    outside_checklist: bool = False
    fields: dict[str, str] = {}

    @property
    def disowns(self) -> bool:
        return self.type in ("void", "withdrawal")


class Recipe(Part, kw_only=True):
    """How trials are made, as digests."""

    entry: Digest  # what is called
    files: Digest | None = None  # the pins
    given: Digest  # the constants and inputs
    ignores_seed: bool = False


class Tryout(Entry, kw_only=True):
    """A draft that is about to be tried. Of it and its files, only digests are kept."""

    protocol: ProtocolName
    document: Digest
    pins: dict[str, Digest] = {}
    inputs: dict[str, Digest] = {}
    sources: list[Digest] = []  # data files
    trials: int = 0  # none if it is blind
    recipe: Recipe | None = None


class Tried(Entry, kw_only=True):
    tryout: EntryDigest
    finished: int = 0  # trials
    records: Digest | None = None
    error: str | None = None  # a code


class Witness(Entry, kw_only=True):
    """An RFC 3161 timestamp over this entry's parents."""

    token: Digest


class Holdout(Part, kw_only=True):
    source: Digest  # the file that was split; also the seed
    share: float
    by: str | None = None
    development: Digest
    rows: tuple[int, int]  # for development, and sealed


class Seal(Entry, kw_only=True):
    name: ProtocolName
    sha256: Digest
    also: list[Digest] = []  # the same with other line endings, and the file that it was split from
    looks: Annotated[int, Meta(ge=1)]
    holdout: Holdout | None = None

    @property
    def digests(self) -> list[str]:
        return [self.sha256, *self.also]


class Look(Entry, kw_only=True):
    """A protocol is about to read a sealed file."""

    about: EntryDigest  # a filing
    seal: EntryDigest


class Description(Entry, kw_only=True):
    """Words for the study's readers. What it leaves out stays as an earlier one gave it."""

    title: str | None = None
    summary: str | None = None
    labels: dict[ProtocolName, dict[str, str]] = {}


class _Header(Struct):
    format: int


_DECODER = msgspec.json.Decoder(
    Filing
    | Start
    | Progress
    | Close
    | Adjudication
    | Correction
    | Note
    | Witness
    | Tryout
    | Tried
    | Seal
    | Look
    | Erasure
    | Description
)


def to_json(value: Any) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value), indent=2) + b"\n"


def decode_entry(data: bytes) -> Entry:
    """Raises ValueError for bytes that are not an entry, and InputError for a newer format."""
    try:
        entry: Entry = _DECODER.decode(data)
        if 1 <= entry.format <= FORMAT:
            return entry
        problem = f"format {entry.format} does not exist"
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        problem = str(error)
    try:
        version = msgspec.json.decode(data, type=_Header).format
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        version = 0
    if version > FORMAT:
        raise newer_format("An entry of this ledger", version, FORMAT)
    raise ValueError(problem)
