"""Whether the user asked for another action than the tool's: `cancel_order` after "I want to return it"."""

from collections.abc import Mapping
from math import exp

from ..scoring import Assessment
from ..search import Search
from ..text.languages import has_cues
from ..text.opposites import sides_of, taken
from ..text.speech_acts import only_agrees
from ..text.verbs import READ, surely_acts, tool_verb, very_verbs
from ..text.words import Text
from .acts import only_looks
from .excerpts import action_excerpt
from .network import OTHER_ACTION, Network, adapted_network

_RARER = 3.0  # in log-odds: half of the training calls are to a wrong tool, and few real ones


def is_unnamed(search: Search) -> bool:
    """Whether the tool acts, and the latest exchange lacks its own word for that, or may deny it."""
    tool, requests = search.chat.tool, search.chat.requests
    if not requests or tool_verb(tool) == READ or not (surely_acts(tool) or only_looks(tool, search.model) < 0.5):
        return False
    sides, latest = sides_of(tool.name), requests[-1]
    if not has_cues(latest.text.languages):
        return False  # the adapter has seen little of such languages, and holds too many good calls in them
    if latest.answers and only_agrees(latest.text):
        return False  # a plain yes is a held call's way out

    def names_it(text: Text) -> bool:
        """A bare "turn" doesn't name turn_off."""
        return bool(very_verbs(tool, text)) and (not sides[0] or any(own for _, own in taken(sides, text)))

    return latest.text.has_negation or not any(names_it(one.text) for one in (latest, latest.answers) if one)


def wants_another(search: Search, assessed: Mapping[object, Assessment], network: Network) -> float:
    """The probability."""
    return 1 / (1 + exp(_RARER - adapted_network(network, OTHER_ACTION).logit(action_excerpt(search, assessed))))
