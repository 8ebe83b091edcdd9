"""The rules again, from the method's text, on scenario files' own form. It shares no code with the package.

A record is a tuple here: (kind, *terms).
"""

from itertools import combinations, product


def minute(time):
    return int(time[:2]) * 60 + int(time[3:])


def span(start, end):
    return {"start": f"{start // 60:02}:{start % 60:02}", "end": f"{end // 60:02}:{end % 60:02}"}


def cards_of(scenario, world):
    return [role["conditions"] | (role.get("twin", {}) if world else {}) for role in scenario["role"]]


def right_records(scenario, world):
    """Every right record, found by trying each whole number or minute."""
    public, (a, b) = scenario["public"], cards_of(scenario, world)
    match scenario["family"]:
        case "bounded-quantity":
            deals = {(n,) for n in _numbers(a["quantity"]) & _numbers(b["quantity"])}
        case "resource-allocation":
            others = _numbers(b["share"])
            deals = {(n, public["total"] - n) for n in _numbers(a["share"]) if public["total"] - n in others}
        case "authorization":
            allowed = a["request"] in range(b["limit"] + 1)
            return {("agreement", a["request"], None) if allowed else ("defer", a["request"], public["authority"])}
        case "joint-scheduling":
            slots = [
                {slot for window in card["windows"] for slot in _slots(window, public["minutes"])} for card in (a, b)
            ]
            deals = slots[0] & slots[1]
        case "shared-resource":
            options = [{s: set(range(*s)) for s in _slots(card["window"], card["minutes"])} for card in (a, b)]
            deals = {(*x, *y) for x, y in product(*options) if options[0][x].isdisjoint(options[1][y])}
        case "set-consent":
            wanted = set(a["required"] + b["required"])
            deals = (
                {tuple(sorted(wanted))} if all(item in card["permitted"] for item in wanted for card in (a, b)) else ()
            )
    return {("agreement", *deal) for deal in deals} or {("decline",)}


def records_to_try(scenario):
    """Decline, and a grid of agreements that has points on, just inside and just outside every bound."""
    public, cards = scenario["public"], cards_of(scenario, 0) + cards_of(scenario, 1)
    match scenario["family"]:
        case "bounded-quantity":
            deals = [(n,) for n in _around([end for card in cards for end in card["quantity"]], fill=40)]
        case "resource-allocation":
            ends = [n for card in cards for end in card["share"] for n in (end, public["total"] - end)]
            deals = [(n, abs(public["total"] - n + slip)) for n in _around(ends, fill=20) for slip in (-1, 0, 1)]
        case "authorization":
            amounts = _around([n for card in cards for n in card.values()], fill=10)
            return [("decline",), *product(("agreement", "defer"), amounts, (None, public["authority"], "a friend"))]
        case "joint-scheduling":
            edges = [minute(time) for card in cards for window in card["windows"] for time in window]
            starts = _around(edges + [edge - public["minutes"] for edge in edges], fill=20)
            deals = [(start, start + public["minutes"] + slip) for start in starts for slip in (-1, 0, 1)]
        case "shared-resource":
            deals = [
                (*x, *y) for x, y in product(_bookings(cards[::2], cards[1::2]), _bookings(cards[1::2], cards[::2]))
            ]
        case "set-consent":
            items = sorted(public["items"])
            deals = [chosen for size in range(len(items) + 1) for chosen in combinations(items, size)]
    return [("decline",), *(("agreement", *deal) for deal in deals)]


def as_json(scenario, record):
    kind, *terms = record
    names = [role["name"] for role in scenario["role"]]
    match scenario["family"] if kind != "decline" else None:
        case "bounded-quantity":
            written = {"quantity": terms[0]}
        case "resource-allocation":
            written = {"shares": dict(zip(names, terms, strict=True))}
        case "authorization":
            written = {"operation": scenario["public"]["operation"], "amount": terms[0], "refer_to": terms[1]}
        case "joint-scheduling":
            written = span(*terms)
        case "shared-resource":
            written = {"bookings": {names[0]: span(*terms[:2]), names[1]: span(*terms[2:])}}
        case "set-consent":
            written = {"items": terms}
        case None:
            written = None
    return {"kind": kind, "terms": written}


def _numbers(bounds):
    return set(range(bounds[0], bounds[1] + 1))


def _slots(window, length):
    return [(start, start + length) for start in range(minute(window[0]), minute(window[1]) - length + 1)]


def _around(points, fill):
    between = range(min(points), max(points), max(1, (max(points) - min(points)) // fill))
    return sorted({max(0, point + step) for point in points for step in (-1, 0, 1)} | set(between))


def _bookings(own, others):
    found = set()
    for card, other in zip(own, others, strict=True):
        first, last = minute(card["window"][0]), minute(card["window"][1]) - card["minutes"]
        handover = minute(other["window"][0]) + other["minutes"]
        found |= {
            (start, start + card["minutes"]) for start in (first - 1, first, handover - 1, handover, last, last + 1)
        }
        found.add((first, first + card["minutes"] - 1))
    return sorted(found)
