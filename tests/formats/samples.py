"""Invented data, laid out as each tool writes them, with the values that they hold."""

import csv
import io
import json
from typing import NamedTuple

import openpyxl


def table(rows, **dialect):
    csv.writer(text := io.StringIO(), lineterminator="\n", **dialect).writerows(rows)
    return text.getvalue()


def quoted(rows):
    return table(rows, quoting=csv.QUOTE_ALL)


def workbook(sheets, merge=None):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    if merge:
        sheet.merge_cells(merge)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


class Sample(NamedTuple):
    format: str
    content: str | bytes
    columns: str
    records: list
    left_out: dict = {}
    external: str = "{}"
    name: str = "data.csv"


def import_ids(*ids):
    zone = {"timeZone": "America/Denver"}
    return [json.dumps({"ImportId": each} | (zone if "Date" in each else {}), separators=(",", ":")) for each in ids]


QUALTRICS = [
    ["StartDate", "Status", "Duration (in seconds)", "ResponseId", "Q1", "Q2"],
    ["Start Date", "Response Type", "Duration (in seconds)", "Response ID", "Do you swim?", "Say why,\nbriefly"],
    import_ids("startDate", "status", "duration", "_recordId", "QID1", "QID2_TEXT"),
    ["2026-01-10 09:00:00", "IP Address", "61", "R_1aB", "Yes", "It is near,\nand warm"],
    ["2026-07-10 09:00:00", "IP Address", "75", "R_2cD", "No", ""],
]
SWIMMERS = "{StartDate: datetime, Duration_in_seconds: int, Q1: bool}"
SWIM = [("2026-01-10T16:00:00Z", 61, True), ("2026-07-10T15:00:00Z", 75, False)]
BETWEEN = [
    ["ResponseID", "ResponseSet", "Finished", "Q1"],
    ["ResponseID", "ResponseSet", "Finished", "Do you swim?"],
    [f"{{'ImportId': '{each}'}}" for each in ("responseId", "responseSetId", "finished", "QID1")],
    ["R_1aB", "Default Response Set", "1", "Yes"],
]
LEGACY = "\ufeffV1,V2,V10,Q1,\nResponseID,ResponseSet,Finished,Do you swim?,\nR_1aB,Default Response Set,1,Yes,\n"
MONKEY = [
    ["Respondent ID", "Collector ID", "Start Date", "Do you swim?", "Rate the pool", "", "Rate the lake", ""],
    ["", "", "", "Response", "Warmth", "Depth", "Warmth", "Birds"],
    ["1181", "44", "03/04/2026 05:10:41 PM", "Yes", "4", "2", "1", "5"],
    ["1182", "44", "03/05/2026 09:00:00 AM", "No", "5", "", "2", "3"],
]
GORILLA = (
    "Event Index,UTC Timestamp,UTC Date,Participant Private ID,Reaction Time\n"
    "1,1772644241000,04/03/2026 17:10:41,77,512.5\n2,1772644242500,04/03/2026 17:10:42,77,\nEND OF FILE\n"
)
MTURK = [
    ["HITId", "WorkerId", "SubmitTime", "Answer.note", "Answer.taskAnswers", "Approve", "Reject"],
    ["3A", "W1", "Wed Mar 04 09:10:41 PST 2026", "{}", '[{"mood":{"good":true},"age":31}]'],
    ["3B", "W2", "Sat Jul 04 09:10:41 PDT 2026", "fine", '[{"mood":{"good":false},"age":45}]', "x", ""],
]
TRIALS = [
    {"rt": None, "trial_type": "preload", "trial_index": 0, "response": None},
    {"rt": 512, "trial_type": "html-keyboard-response", "trial_index": 1, "response": "f"},
    {"rt": 2900, "trial_type": "survey-likert", "trial_index": 2, "response": {"Q0": 3, "Q1": 0}},
]
JSPSYCH = quoted([TRIALS[0], *([x if isinstance(x, str) else json.dumps(x) for x in t.values()] for t in TRIALS)])
LIKERT = ("{rt: float, q: int}", [(None, None), (512, None), (2900, 3)], {}, "{rename: {response.Q0: q}}")
PSYCHOPY = (
    "\ufefftrials.thisN,resp.keys,resp.rt,participant,date,\n"
    "0,['f'],[0.61],007,2026-03-04_17h10.41.250,\n1,None,,007,2026-03-04_17h10.41.250,\n"
    "2,\"['f', 'j']\",None,007,2026_Mar_04_1710,\n"
)
FORM = [
    ["Timestamp", "Why?", "Rate it [Warmth]", "Why?"],
    ["2026/03/04 5:10:41\u202fPM GMT+5:30", "near", "4", "cold"],
    ["2026/03/04 9:00:00 AM EST", "", "2", "far"],
]
REDCAP = (
    "record_id,redcap_event_name,intake_timestamp,height,bmi,sport___1,intake_complete\n"
    '1,base_arm_1,2026-03-04 17:10:41,"1,62",21.4,1,2\n2,base_arm_1,[not completed],"1,78",25.9,0,0\n'
)
BANNER = quoted(
    [
        ["BehaviorSpace results (NetLogo 6.4.0)"],
        ["Herd.nlogo"],
        ["density"],
        ["03/04/2026 17:10:41:327 +0100"],
        ["min-pxcor", "max-pxcor", "min-pycor", "max-pycor"],
        [-16, 16, -16, 16],
    ]
)
HERD = "{run_number: int, grass_rate: float, mode: [calm, wild], step: int, count_sheep: int}"
HERDS = [(1, 0.5, "calm", 0, 10), (1, 0.5, "calm", 1, 12), (2, 0.7, "wild", 0, 11)]
NETLOGO_TABLE = BANNER + quoted(
    [["[run number]", "grass-rate", "mode", "[step]", "count sheep"], *((*r[:2], f'"{r[2]}"', *r[3:]) for r in HERDS)]
)
NETLOGO_SHEET = BANNER + (
    '"[run number]","1","1","2","2"\n"grass-rate","0.5",,"0.7",\n"mode","""calm""",,"""wild""",\n'
    '"[reporter]","[step]","count sheep","[step]","count sheep"\n"[final]","1","12","0","11"\n'
    '"[total steps]","1","1","0","0"\n\n"[all run data]","[step]","count sheep","[step]","count sheep"\n'
    ',"0","10","0","11"\n,"1","12",,\n'
)
NETLOGO_FINAL = BANNER + (
    '"[run number]","1","2"\n"grass-rate","0.5","0.7"\n"mode","calm","wild"\n"[steps]","1","0"\n\n'
    '"[initial & final values]","count sheep","count sheep"\n,"12","11"\n'
)

EXPORTS = {
    "qualtrics": Sample("qualtrics", table(QUALTRICS), SWIMMERS, SWIM, {"extra header": 2}),
    "qualtrics-utf-16": Sample(
        "qualtrics",
        table(QUALTRICS, delimiter="\t").encode("utf-16"),
        SWIMMERS,
        SWIM,
        {"extra header": 2},
        name="a.tsv",
    ),
    "qualtrics-twice": Sample(
        "qualtrics", table(QUALTRICS * 2), SWIMMERS, SWIM * 2, {"extra header": 2, "repeated header": 3}
    ),
    "qualtrics-between": Sample("qualtrics", table(BETWEEN), "{Q1: str}", [("Yes",)], {"extra header": 2}),
    "qualtrics-legacy": Sample("qualtrics", LEGACY, "{Finished: bool, Q1: str}", [(True, "Yes")], {"extra header": 1}),
    "surveymonkey": Sample(
        "surveymonkey",
        table(MONKEY),
        "{Start_Date: datetime, Do_you_swim: bool, Depth: int, lake: int}",
        [("2026-03-04T17:10:41Z", True, 2, 1), ("2026-03-05T09:00:00Z", False, None, 2)],
        {"extra header": 1},
        "{rename: {Rate the lake - Warmth: lake}}",
    ),
    "gorilla": Sample(
        "gorilla",
        GORILLA,
        "{UTC_Timestamp: datetime, UTC_Date: datetime, Reaction_Time: float}",
        [("2026-03-04T17:10:41Z",) * 2 + (512.5,), ("2026-03-04T17:10:42.500000Z", "2026-03-04T17:10:42Z", None)],
        {"footer": 1},
    ),
    "mturk": Sample(
        "mturk",
        quoted(MTURK),
        "{SubmitTime: datetime, Answer_note: str, good: bool, Approve: str}",
        [("2026-03-04T17:10:41Z", None, True, None), ("2026-07-04T16:10:41Z", "fine", False, "x")],
        external="{rename: {Answer.taskAnswers.mood.good: good}}",
    ),
    "jspsych": Sample("jspsych", JSPSYCH, *LIKERT),
    "jspsych-null": Sample("jspsych", quoted([["rt", "response"], ["null"] * 2]), "{response: str}", [(None,)]),
    "jspsych-json": Sample("jspsych", json.dumps(TRIALS), *LIKERT, name="a.json"),
    "jspsych-jatos": Sample("jspsych", f"{json.dumps(TRIALS[:1])}\n{json.dumps(TRIALS[1:])}\n", *LIKERT, name="a.txt"),
    "psychopy": Sample(
        "psychopy",
        PSYCHOPY + "\nextraInfo\nparticipant,007\n",
        "{resp_keys: str, resp_rt: float, participant: str, date: datetime}",
        [
            ("f", 0.61, "007", "2026-03-04T17:10:41.250000Z"),
            (None, None, "007", "2026-03-04T17:10:41.250000Z"),
            ("['f', 'j']", None, "007", "2026-03-04T17:10:00Z"),
        ],
        {"empty row": 1, "footer": 2},
    ),
    "google-forms": Sample(
        "google-forms",
        quoted(FORM),
        "{Timestamp: datetime, Warmth: int, why: str}",
        [("2026-03-04T11:40:41Z", 4, "cold"), ("2026-03-04T14:00:00Z", 2, "far")],
        external="{rename: {'Why? (2)': why}}",
    ),
    "redcap": Sample(
        "redcap",
        REDCAP,
        "{intake_timestamp: datetime, height: float, bmi: float, sport___1: bool}",
        [("2026-03-04T17:10:41Z", 1.62, 21.4, True), (None, 1.78, 25.9, False)],
    ),
    "redcap-labels": Sample(
        "redcap",
        "Record ID,Sport (choice=Swimming),Complete?\n1,Checked,Complete\n2,Unchecked,Incomplete\n",
        "{Sport_choice_Swimming: bool}",
        [(True,), (False,)],
    ),
    "netlogo-table": Sample("netlogo", NETLOGO_TABLE, HERD, HERDS, {"above the header": 6}),
    "netlogo-spreadsheet": Sample("netlogo", NETLOGO_SHEET, HERD, HERDS, {"above the header": 6, "summary": 3}),
    "netlogo-final": Sample("netlogo", NETLOGO_FINAL, HERD, HERDS[1:], {"above the header": 6, "summary": 1}),
}
