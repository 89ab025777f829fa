"""Whether a message takes back the request that it began with: "Close T-44. Actually, never mind"."""

from math import exp

from ..search import Search
from ..text.speech_acts import only_agrees
from ..text.verbs import READ, UNDOING, surely_acts, tool_verb
from ..text.words import Span
from .excerpts import retraction_excerpt
from .network import RETRACTION, Network, adapted_network

# In log-odds. Retractions are common in the training messages and rare in real ones. After a request to undo something,
# what sounds like one is often the reason: "Cancel it. I don't want it".
_RARER, _RARER_WHEN_UNDOING = 2.5, 3.25


def goes_on(search: Search) -> bool:
    """Whether the latest message has more to say once it has named the verb and the values of a call that acts."""
    if not search.chat.requests or tool_verb(search.chat.tool) == READ:
        return False
    message = search.chat.requests[-1]
    text, verbs, acts = message.text, search.verbs(message), search.acts(message)
    if not (surely_acts(search.chat.tool) or verbs or search.foreign or max(acts.request, acts.against) > 0.3):
        return False  # it may be a plain look-up, which shouldn't wait for the encoder
    values = ([mention.span for mention in search.mentions(target, message)] for target in search.targets[:6])
    end = max((min(spans).end for spans in (verbs, *values) if spans), default=0)
    rest = text.after(Span(end, end), 2)
    unpunctuated = end > 0 and len(rest) > 1
    return bool(rest) and (unpunctuated or len(text.clauses()) > 1) and not only_agrees(text)


def taken_back(search: Search, network: Network) -> float:
    """The probability."""
    rarer = _RARER_WHEN_UNDOING if tool_verb(search.chat.tool) in UNDOING else _RARER
    return 1 / (1 + exp(rarer - adapted_network(network, RETRACTION).logit(retraction_excerpt(search))))
