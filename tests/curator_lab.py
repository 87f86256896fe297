"""Skills for the curator's tests."""

from curator.skills.inventory import take_inventory
from curator.survey import Survey

BODY = """Ship a release in the morning.

## Steps

1. Run the tests with `pytest -q`.
2. Wait 30 seconds for the cache.
3. Tag the commit.

## Dangers

Never push to main on a Friday. Ask the owner first.

Keep away from:

- the billing tables
- the audit log

```sh
if true; then
  deploy --wait
fi
```
"""
MORE = "\n## Afterwards\n\nAnnounce it in the channel.\n"


def skill_text(name, body=BODY, front=""):
    return f"---\nname: {name}\ndescription: Ships.\n{front}---\n{body}"


def write_skill(home, name, body=BODY, files=None, front=""):
    for path, content in {"SKILL.md": skill_text(name, body, front), **(files or {})}.items():
        (target := home / "skills" / name / path).parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content if isinstance(content, bytes) else content.encode())


def survey_of(home, max_pairs=100):
    return Survey(take_inventory(home), 5, max_pairs, lambda _: None)


def plans_of(home):
    return {plan.keep.name: [edge.part.name for edge in plan.edges] for plan in survey_of(home).plans}
