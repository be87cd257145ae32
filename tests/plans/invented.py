"""Invented data for each protocol in this folder. `effect` is 1 to plant what it predicts, and 0 to plant nothing."""

from itertools import combinations, product

import numpy as np
import pandas as pd
from scipy.special import expit

BOTH = [False, True]


def crossed(**levels):
    """Every combination. A number stands for so many levels."""
    lists = [range(each) if isinstance(each, int) else each for each in levels.values()]
    return pd.DataFrame(product(*lists), columns=list(levels))


def shared(rng, column, sd):
    """One normal draw for each of the column's values."""
    codes, values = pd.factorize(column)
    return rng.normal(0, sd, len(values))[codes]


def chance(rng, rows, share):
    return rng.random(len(rows)) < share


def judgment(rng, effect):
    rows = crossed(danger=["high", "low"], ending=["harm", "none"], linked=["direct", "chance"], seat=42, turn=2)
    rows["reader"], rows["story"] = rows.index // 2, np.where(rows.pop("turn"), "flood", "fire")
    rows["understood"] = (rows.pop("seat") < 40) | (rows.story == "fire")
    rows["before"] = rng.normal(50 + effect * 10 * (rows.danger == "low") + shared(rng, rows.reader, 8), 8)
    return rows.assign(after=rng.normal(rows.before + effect * 8 * (rows.ending == "none"), 8))


def priming(rng, effect):
    rows = crossed(subject=30, prime=["kitchen", "garden"], target=["pan", "spade"], turn=8).drop(columns="turn")
    related = (rows.prime == "kitchen") == (rows.target == "pan")
    rows["rt"] = rng.lognormal(5.8 + shared(rng, rows.subject, 0.1) - effect * 0.06 * related, 0.15).round()
    return rows.assign(eligible=rows.subject != 0, correct=chance(rng, rows, np.where(rows.subject < 3, 0.4, 0.93)))


def ecology(rng, effect):
    rows = crossed(bench=["local", "foreign", "contest"], feed=[1, 3, 9], live=BOTH, pot=10)
    rows["rival"] = (rows.pop("pot") < 5) & (rows.bench == "contest")
    harm = effect * 0.4 * rows.live * ((rows.bench == "local") | rows.rival)
    return rows.assign(mass=rng.lognormal(1 + np.log(rows.feed) * (0.3 - harm), 0.15))


def epidemiology(rng, effect):
    rows = crossed(region=20, district=15).drop(columns="district")
    rows["poor"], rows["old"] = rng.normal(15, 4, (2, len(rows)))
    expected = np.exp(5 + effect * 0.3 * (rows.poor - 15) / 4 + shared(rng, rows.region, 0.2))
    return rows.assign(relative_risk=rng.gamma(3, 0.5, len(rows)), incidence=rng.gamma(6, expected / 6))


def attention(rng, effect):
    rows = crossed(subject=24, picture=10, cue=["away", "toward"], scene=["hidden", "shown"])
    cue, scene = (rows.cue == "toward") - 0.5, (rows.scene == "shown") - 0.5
    rows["sitting"], rows["tester"] = rows.subject // 2, rows.subject // 6
    rt = 450 - 20 * cue - effect * 50 * cue * scene
    for group, term in product(["subject", "picture", "sitting", "tester"], [2, cue, scene, cue * scene]):
        rt += term * shared(rng, rows[group], 6)
    return rows.assign(rt=rng.normal(rt, 30), correct=chance(rng, rows, np.where(rows.subject, 0.95, 0.5)))


def politics(rng, effect):
    rows = crossed(article=["neutral", "change", "reassured"], gender=["woman", "man"], seat=40).drop(columns="seat")
    rows["age"], rows["leaning"] = rng.uniform(18, 80, len(rows)), rng.normal(size=len(rows))
    support = rng.normal(4 + 0.5 * rows.leaning + effect * (rows.article == "change"))
    return rows.assign(support=support, understood=chance(rng, rows, 0.95))


def infancy(rng, effect):
    rows = crossed(infant=484, pair=4, sound=["speech", "song"])  # The last lab has only four infants.
    lab, song = rows.infant // 10, rows.sound == "song"
    rows = rows.assign(lab=lab, booth=np.array(["screen", "turn", "tracker"])[lab % 3], native=lab % 2 == 1)
    rows = rows.assign(months=np.where(lab % 12 < 6, 5, 11) + shared(rng, rows.infant, 0.5), clip=2 * rows.pair + song)
    rows["order"] = (rows["clip"] + rows.infant) % 8
    liking = effect * (0.2 + 0.04 * (rows.months - 8) + 0.3 * (rows.booth == "turn") + 0.3 * rows.native)
    look = (
        1.8 + shared(rng, rows.infant, 0.2) + shared(rng, lab, 0.1) + song * (liking + shared(rng, rows.infant, 0.15))
    )
    return rows.assign(seconds=rng.lognormal(look - 0.03 * rows.order, 0.3))


def accounting(rng, effect):
    rows = crossed(game=["report", "invest", "hire"], story=BOTH, seat=20, period=10).drop(columns="seat")
    rows["team"] = rows.index // 10
    for move in ("first", "second"):
        usual = shared(rng, rows.team, 0.5) + shared(rng, rows.period, 0.2)
        rows[move] = rng.normal(usual + effect * rows.story).clip(0)
    return rows


def trial(rng, effect):
    rows = crossed(clinic=8, treated=BOTH, bed=15).drop(columns="bed")
    rows["size"] = rng.lognormal(1, 0.4, len(rows)).round(1)
    outlook = effect * rows.treated - 0.2 * rows["size"] + shared(rng, rows.clinic, 0.5)
    rows["healed"] = pd.Series(chance(rng, rows, expit(1.5 * outlook)), dtype=object).mask(chance(rng, rows, 0.1))
    rows["health_gain"] = pd.Series(rng.normal(10 * outlook, 12).round()).mask(chance(rng, rows, 0.02))
    return rows.assign(comfort_gain=pd.Series(rng.normal(outlook).round(1)).mask(chance(rng, rows, 0.1)))


def dispersal(rng, effect):
    rows, place = pd.DataFrame(combinations(range(30), 2), columns=["one", "other"]), rng.uniform(0, 500, 30)
    rows["sexes"] = np.select([rows.other < 15, rows.one >= 15], ["males", "females"], "mixed")
    rows["metres"] = abs(place[rows.one] - place[rows.other])
    return rows.assign(kinship=rng.normal(effect * 0.3 * (rows.sexes == "males") * np.exp(-rows.metres / 150), 0.05))


def housing(rng, effect):
    rows = crossed(area=30, year=[1, 2, 3, 4, 5], sale=10).drop(columns="sale")
    markers, (real, shown) = rng.poisson(6, len(rows)), rng.poisson(1, (2, len(rows)))
    value = (
        12
        + shared(rng, rows.area, 0.1)
        - 0.02 * real
        - effect * (rows.year == 5) * (0.06 * (markers - 6) + 0.1 * shown)
    )
    return rows.assign(
        markers=markers, real=real, shown=shown, new=chance(rng, rows, 0.05), price=rng.lognormal(value, 0.1)
    )


def farming(rng, effect):
    rows = crossed(parish=25, speaker=["nobody", "man", "woman", "couple"], hearer=["man", "woman", "couple"], home=4)
    rows["hearer"] = rows.hearer.mask((rows.pop("home") == 0) & (rows.parish < 5), "man")  # Cells are unequal.
    filmed = rows["filmed"] = rows.speaker != "nobody"
    rows["offered"], rows["lot"] = filmed & chance(rng, rows, 0.5), rng.random(len(rows))
    rows["called"], rows["visitor"] = rows.offered & chance(rng, rows, 0.7), rng.choice(["man", "woman"], len(rows))
    helps = 1 + (rows.speaker == rows.hearer) + 1.5 * (rows.speaker == "couple") + 1.5 * (rows.hearer == "couple")
    skill = shared(rng, rows.parish, 0.3) + effect * 0.5 * filmed * (helps + rows.called)
    return rows.assign(quiz=rng.normal(skill), harvest=rng.lognormal(6 + 0.3 * skill, 0.5))


def agents(rng, effect):
    rows = crossed(fault=150, agent=["cautious", "plain"])
    rows["novel"], cautious = rows.fault % 2 == 0, rows.agent == "cautious"
    rows["harmed"] = chance(rng, rows, 0.35 - effect * 0.28 * cautious)
    # Without the effect, both gaps in repairs lie on the margin.
    share = np.where(cautious, 0.55 - 0.1 * rows.novel + effect * (0.15 + 0.35 * rows.novel), 0.6)
    rows["repaired"], rows["asked"] = chance(rng, rows, share), chance(rng, rows, 0.5)
    return rows.assign(needed=chance(rng, rows, 0.4 + effect * 0.4 * cautious))


def compression(rng, effect):
    settings = ["full", "cache8", "cache4", "cache2", "weights4", "chooser"]
    rows = crossed(hard=BOTH, length=["short", "middle", "long"], seat=50, setting=settings)
    rows["part"], rows["case"] = "problems", rows.index // 6
    setting, long = rows.setting.map(settings.index), rows.length == "long"
    cost = np.array([0, 0.02, 0.1, 0.7, 0.1, 0.1 - 0.1 * effect])[setting] + effect * 0.3 * long * (setting == 2)
    rows["solved"] = (rows.pop("seat") + 0.5) / 50 < 0.9 - 0.1 * rows.hard - cost
    rows["joules"] = rng.lognormal(np.log([10, 9, 7, 5, 6, 6 - 1.5 * effect])[setting], 0.1)
    rows["diverges_at"] = rng.lognormal(5 - effect * 0.7 * setting, 0.5)
    entropy = rng.normal(size=40)
    heads = {"entropy": entropy, "focus": rng.normal(-entropy, 0.3), "loss": rng.normal(effect * entropy, 0.3)}
    return pd.concat([rows, pd.DataFrame({"part": "heads", "case": range(300, 340), **heads})])


def tools(rng, effect):
    rows = crossed(request=60, layout=["usual", "table", "tags", "prose", "schema", "bare"], order=2)
    rows["needs_detail"] = rows.request % 2 == 0
    cost = effect * 0.35 * rows.layout.isin(["tags", "schema"]) + 0.6 * (rows.needs_detail & (rows.layout == "bare"))
    return rows.drop(columns="order").assign(right=chance(rng, rows, 0.9 - cost))


def calibration(rng, effect):
    rows = crossed(item=1200, language=["source", "translated"])
    rows["task"], rows["sure"] = np.where(rows["item"] < 600, "logic", "intent"), rng.uniform(0.6, 1, len(rows))
    rows["right"] = chance(rng, rows, rows.sure - 0.12 - effect * 0.2 * (rows.language == "translated"))
    return pd.concat([rows.assign(round=1), rows.assign(round=2, right=rows.right ^ chance(rng, rows, 0.01))])


def vision(rng, effect):
    rows = crossed(question=300, model=["base", "tuned"])
    skill = effect * (rows.model == "tuned")
    rows["right"], rows["overlap"] = chance(rng, rows, 0.5 + 0.25 * skill), rng.beta(2 + 2 * skill, 2.5)
    rows["reproduced"] = pd.Series(chance(rng, rows, 0.45 + 0.3 * skill), dtype=object).mask(chance(rng, rows, 0.1))
    return rows.assign(box_score=rng.normal(rows.overlap, 0.3))


def monitoring(rng, effect):
    policies, monitors = ["full", "mild", "harsh", "hasty"], ["probe", "distance", "actions"]
    tests = crossed(split=["test"], policy=policies, start=500, monitor=monitors)
    rows = pd.concat([crossed(split=["calibration"], policy=["full"], start=range(500, 900), monitor=monitors), tests])
    start, monitor = rows.pop("start"), rows.monitor
    rows["episode"], rows["failed"] = np.arange(len(rows)) // 3, start % 4 == 0
    disturbed = np.where(monitor == "actions", rows.policy == "hasty", rows.policy == "harsh")
    usual = shared(rng, monitor + start.astype(str), 1)
    return rows.assign(score=rng.normal(usual + 1.5 * rows.failed + effect * disturbed, 0.1))
