from collections.abc import Iterator

from ...findings import Cut, Told
from ...rule import Rule, on
from ...tracking.trackers.server_counts import CountRose, PromptTruncated


def detect(prompt: PromptTruncated) -> Iterator[Cut]:
    yield Cut(prompt.counted, prompt.sent, "tokens of prompt", prompt.certain)


def tell(cut: Cut) -> str:
    kept = "kept" if cut.certain else "may have kept"
    return f"the model's server {kept} only {cut.seen:,} tokens of a prompt of about {round(cut.total or 0, -2):,}"


RULE = Rule(
    id="local-server-truncation",
    aliases=["local-server-window-mismatch-silent-truncation"],
    title="A local server cuts the prompt to its own window",
    topic="model",
    told=Told.NOBODY,
    emitter="the model's server; agent/model_metadata.py assumes the window",
    happens="A local server may run a model with a smaller window than Hermes assumes, which is 256,000 tokens when "
    "it can find no figure. Some such servers drop part of a longer prompt, your message included, and answer as "
    "usual. Only their count of the prompt's tokens shows it.",
    fix="raise the server's context length to 64,000 or more (OLLAMA_CONTEXT_LENGTH for Ollama, -c for llama-server, "
    "Context Length in LM Studio), and load the model again.",
    unproved_setting="model.ollama_num_ctx",
    gaps="A low count alone proves nothing, since tokenizers differ and some servers leave cached tokens out. So the "
    "count must also sit at a power of two, or stay the same while the prompt grows. A server that drops whole "
    "messages is found at its second request, as `possible`. The total is an estimate, at four characters a token. "
    "The matrix uses a stand-in that reports such counts, and no real server.",
    checks=[on(PromptTruncated, detect)],
    tell=tell,
    is_running_total=True,
    withdrawn_by=[CountRose],
)
