"""What is protected, and how."""

import enum
import re
from typing import NamedTuple

NAME = "offcuts-guard"
PROFILES = "profiles"


class Stance(enum.IntEnum):
    PASS = 0
    ASK = 1
    REFUSE = 2  # until the user lifts the guard
    NEVER = 3


class Row(NamedTuple):
    key: str
    title: str
    delete: Stance
    edit: Stance
    instead: str = ""  # the supported way, where there is one
    to_edit: str = ""  # where that is another


PASS, ASK, REFUSE, NEVER = Stance
CONVERSATIONS = Row(
    "conversations", "saved conversations", REFUSE, REFUSE, "`hermes sessions prune` or `hermes sessions delete ID`"
)
MEMORIES = Row("memories", "memories", REFUSE, ASK, "the memory tool")
PERSONA = Row("persona", "personality", REFUSE, ASK, "`/personality`")
SKILLS = Row(
    "skills", "skills", REFUSE, ASK, "the skill_manage tool or `hermes skills uninstall NAME`", "the skill_manage tool"
)
SETTINGS = Row("settings", "settings", REFUSE, ASK, "`hermes config set KEY VALUE`")
JOBS = Row("jobs", "scheduled jobs or scripts", REFUSE, ASK, "the cronjob tool or `hermes cron`")
PLUGINS = Row("plugins", "plugins and hooks", REFUSE, ASK, "`hermes plugins`")
CHECKPOINTS = Row("checkpoints", "checkpoints", REFUSE, REFUSE, "`/rollback` or `hermes checkpoints prune`")
PLUGIN_DATA = Row("plugin-data", "plugins' data", REFUSE, PASS, "that plugin's own command")
FOR_A_KEY = "`hermes config set NAME_API_KEY VALUE`, `hermes auth` or `hermes setup`"
CREDENTIALS = Row("credentials", "keys and sign-ins", NEVER, NEVER, FOR_A_KEY)
PROFILE = Row("profile", "profiles", NEVER, ASK, "`hermes profile delete NAME`")
GUARD = Row("guard", "own files or the copies that it keeps for undo", NEVER, NEVER)
HOME = Row("home", "whole home", NEVER, PASS)
PROGRAM = Row("program", "program files", REFUSE, ASK, "`hermes update` or `hermes doctor`")

DATABASE, SKILL_FILE = "state.db", "SKILL.md"
DATABASE_ENDINGS = (".db", ".sqlite", ".sqlite3")
SIDE_FILES = ("-wal", "-shm", "-journal")
SIGN_INS = "auth.json"
KEY_FILES = (".env", SIGN_INS)  # wherever they are in a home
REPAIRED_ON_READING = (*KEY_FILES, "config.yaml", "jobs.json")
# Sign-ins that a bridge, a plugin or a skill's script rewrites in the course of its work, and leaves no mark.
RENEWED = (
    "google_token.json", "google_chat_user_token.json", "google_chat_user_tokens", "slack_tokens.json",
    "feishu_comment_pairing.json", "weixin/accounts", "whatsapp/session", "platforms/whatsapp/session", "matrix/store",
    "platforms/matrix/store",
)  # fmt: skip
HEART_OF_A_SIGN_IN = re.compile(r"creds\.json|.*\.db")
OWN_DATABASES = ("kanban.db", "projects.db", "memory_store.db")  # of what comes with Hermes, and known to hold no key
TOP_LEVEL: dict[str, Row] = {
    **dict.fromkeys([DATABASE, *(DATABASE + each for each in SIDE_FILES), "sessions"], CONVERSATIONS),
    "memories": MEMORIES,
    "SOUL.md": PERSONA,
    "skills": SKILLS,
    **dict.fromkeys(["config.yaml", "profile.yaml"], SETTINGS),
    **dict.fromkeys(["cron", "scripts"], JOBS),
    **dict.fromkeys(["plugins", "desktop-plugins", "hooks"], PLUGINS),
    "checkpoints": CHECKPOINTS,
    "plugin-data": PLUGIN_DATA,
    **{name + side: PLUGIN_DATA for name in OWN_DATABASES for side in ("", *SIDE_FILES)},
    **dict.fromkeys(
        ["honcho.json", "mem0.json", "supermemory.json"], PLUGIN_DATA
    ),  # which may hold keys, and are only linked
    **dict.fromkeys([*KEY_FILES, ".anthropic_oauth.json", "webhook_subscriptions.json"], CREDENTIALS),
    **dict.fromkeys(["google_client_secret.json", "google_chat_user_client_secret.json"], CREDENTIALS),
    **dict.fromkeys([each for each in RENEWED if "/" not in each], CREDENTIALS),
    **dict.fromkeys(["auth", "mcp-tokens", "vault", "pairing", "browser-profile"], CREDENTIALS),
    "hermes-agent": PROGRAM,
}
FURTHER_DOWN: dict[str, Row] = {
    **dict.fromkeys(["platforms/pairing", "shared/nous_auth.json", *(e for e in RENEWED if "/" in e)], CREDENTIALS),
    **dict.fromkeys(["kanban/boards/*/kanban.db*", "kanban/boards/*/board.json", "hindsight/config.json"], PLUGIN_DATA),
}
SHARED_FOLDERS = {each.partition("/")[0] for each in FURTHER_DOWN}
WORKPLACES = ("kanban", "workspace", "sandboxes", "home", "cache", "tmp")  # where a key file is a project's
# In the path of a database that a plugin opens. A `food-log.db` is somebody's work.
PASSING = re.compile(r"cache|backup|snapshot|(?<![a-z])te?mp(?![a-z])|(?<![^/.])logs?(?![^/.])")
LOCK = re.compile(r"(?<![a-z])(?:lo?ck|lease|pid|heartbeat)(?![a-z])")
# Beside a plugin's database, these may be needed to open it. Anything else there may be an export or a copy.
KEY_OR_SETTING = re.compile(
    r"(?i).*\.(?:key|pem|salt|env|ya?ml|toml|ini|cfg|conf)|\.?(?:.*[._-])?(?:key|salt|secret|token|id|identity)"
    r"|.*(?:config|setting|install|identity|manifest|meta|credential|secret|token|auth).*\.json"
)
# To create one of these in a home changes the agent as much as to edit it.
ALWAYS_READ = (
    "SOUL.md",
    "config.yaml",
    "memories/MEMORY.md",
    "memories/USER.md",
    "cron/jobs.json",
    DATABASE,
    *KEY_FILES,
)
LEFTOVER = re.compile(
    r"__pycache__|node_modules|\.DS_Store|Thumbs\.db|\.\w+_cache|index-cache|request_dump_.*"
    r"|\.usage\.json|ticker_\w+|.*\.(?:py[co]|log|tmp|sw[nop]|bak|orig|pid)|.*~|\._.*|.*:Zone\.Identifier|\.coverage"
    r"|\.[nt]ox|\.cache|\.?venv"
    r"|(?!(?:uv|yarn|poetry|pdm|pixi|Pipfile|Cargo|Gemfile|Podfile|composer|flake|bun|deno|mix|pubspec)\.).*\.lock"
)
# In a skill these may be somebody's work. They can change or go unasked, but come back with their folder.
BELONGING = re.compile(r"\.git|[^.].*(?:\.log|\.bak|\.orig|\.lock|~)")
# These, in a skill, a plugin or among the memories and scripts, may be deleted unasked. They are kept all the same.
SCRATCH = re.compile(r".*\.(?:log\.\d+(?:\.gz)?|bak[.-]?\d[\d_.T-]*|backup|old|egg-info)")
SCRATCH_OF_A_SKILL = ("logs", "cache", "build", "dist")
# And these may be edited, outside the memories.
STATE_OF_A_SCRIPT = re.compile(
    r"\.?(?:(?:.*[._-])?(?:state|cache|cursor)|seen(?:_ids)?|last_(?:run|seen|check))\.json|\.curator_state"
)
WITH_LINKS = (SKILLS, PLUGINS, MEMORIES, JOBS)  # in which a symbolic link may lead to more of the same
PARTS_OF_A_SKILL = ("scripts", "references", "templates", "assets")
NOT_KEPT = (".git", "venv", ".venv", "node_modules", ".tox", ".nox")  # what can be fetched again
BUILT = re.compile(r"dist|web_dist|.*\.egg-info")  # in its checkout, Hermes has npm and pip write these anew
OUTPUT_OF_JOBS = ("cron", "output")
# Hermes's own modules, apart from its bundled plugins.
CORE = re.compile(r"(?:agent|cli|cron|gateway|hermes_cli|hermes_state\w*|run_agent|tools|tui_gateway)\b")
RENAME_A_PROFILE = "profile rename"  # which loses nothing, and whose undo would leave two profiles
# What each of Hermes's own commands may change. `import` is left out, since it overwrites keys and the live database.
SUPPORTED: dict[str, tuple[Row, ...]] = {
    **dict.fromkeys(["config", "model", "tools", "mcp", "fallback", "gateway"], (SETTINGS, CREDENTIALS)),
    **dict.fromkeys(["auth", "login", "logout", "pairing", "webhook", "whatsapp"], (SETTINGS, CREDENTIALS)),
    **dict.fromkeys(["skills", "curator"], (SKILLS, SETTINGS, JOBS)),
    **dict.fromkeys(["setup", "update", "doctor", "profile", RENAME_A_PROFILE, "claw"], tuple(TOP_LEVEL.values())),
    "sessions": (CONVERSATIONS,),
    "memory": (MEMORIES, SETTINGS),
    "kanban": (PLUGIN_DATA,),
    "cron": (JOBS,),
    "hooks": (PLUGINS,),
    "plugins": (PLUGINS, SETTINGS, PLUGIN_DATA),
    "checkpoints": (CHECKPOINTS,),
}


def is_built(parts: list[str]) -> bool:
    """Of a path in the checkout. What its plugins have in `dist` is their source."""
    return "plugins" not in parts and any(map(BUILT.fullmatch, parts))


def is_passing(name: str) -> bool:
    """Of what lies beside a plugin's database."""
    return bool(PASSING.search(name) or LOCK.search(name) or LEFTOVER.fullmatch(name) or SCRATCH.fullmatch(name))


def but_for_skills(parts: list[str]) -> list[str]:
    """Of a path among the skills. A folder such as `work.log` is no log, and may be a skill."""
    return ["" if each.endswith(".log") else each for each in parts[:-1]] + parts[-1:]


def is_a_belonging(name: str) -> bool:
    return bool(BELONGING.fullmatch(name) and (name == ".git" or LEFTOVER.fullmatch(name)))


def is_watched_for_edits(row: Row, parts: list[str]) -> bool:
    """The rest is only linked, which keeps a file from deletion."""
    if row is PROGRAM:
        return not is_built(parts)
    if row is SKILLS:
        return not any(map(is_a_belonging, but_for_skills(parts)))
    return row.edit is not PASS
