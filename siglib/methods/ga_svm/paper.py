"""The paper's own figures on SVC2004, to set beside a run's."""

from collections.abc import Sequence

from siglib.core.tables import Row

# Its table II, by the number of groups. Our copy lost which groups each row ticks, and its text names only three.
BY_GROUP_COUNT = {1: (70.1, 70.4), 2: (74.5, 76.0, 78.0), 3: (78.6,), 4: (75.9,), 6: (83.4,)}
NAMED = {"shape": 70.1, "time": 70.4, "dynamics + time": 78.0}


def table_two(rows: Sequence[Row]) -> list[dict[str, str]]:
    """Of a run's table "groups": each group alone, the best of each larger number of groups, and all."""
    most = max(row["n_groups"] for row in rows)
    shown = []
    for count in range(1, most + 1):
        alike = [row for row in rows if row["n_groups"] == count]
        best = max(alike, key=lambda row: row["accuracy"])
        for row in alike:
            if count == 1 or row["groups"] in NAMED:
                shown.append(_line(row["groups"], row, [NAMED[row["groups"]]] if row["groups"] in NAMED else []))
        if count == most:
            shown.append(_line(f"all {best['n_features']} features", best, BY_GROUP_COUNT[6]))
        elif count > 1:
            shown.append(_line(f"best {count}: {best['groups']}", best, BY_GROUP_COUNT.get(count, ())))
    return shown


def _line(groups: str, row: Row, published: Sequence[float]) -> dict[str, str]:
    return {"Groups": groups, "Here %": f"{100 * row['accuracy']:.1f}", "Paper %": ", ".join(map(str, published))}
