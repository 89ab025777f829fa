"""Fitting the two models that judge: one for a value, and one for the action."""

from collections.abc import Sequence

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from gatechat.gate.deciders.trace.model.weights import Trees

from .readings import Reading, Row, action_rows, value_rows

NODE = np.dtype([("feature", "i2"), ("threshold", "f4"), ("left", "i4"), ("right", "i4"), ("value", "f4")])
STEP = 0.0625
# More of these can only speak for a value or an action, and more of those only against it.
_FOR = """
aim offer_aim values_aim record_aimed_lead record_read_lead meant_word meant_word_lead meant_lead twin_label tool_looks
own_side_ordered verb_ordered reply_has_part closing_length part_agree part_request took_every undoing_asked way_back
best_side both_sides counterpart_side date_side default derived labelled last_agree last_only_agrees last_request
nearest offer_side offered offered_after_rival offered_plainly opening_agree picked record_assistant_lead
record_compared record_line_lead record_clause_lead record_reply_lead
agreed_line_lead lone_side result_alone labelled_before
record_copied record_latest_lead record_peers record_position record_total_lead refusal_then_go reply_agree
reply_only_agrees result_key rival_also said said_margin said_plainly side since_agree
since_points since_request state takes_every values_request verb verb_request wish_request
"""
_AGAINST = """
crossed_bounds record_rivalled rival_aim record_spared_lead result_superseded result_other_column is_example
later_names new_name_repeated last_idle paired_with_rival unexplained_values
decline ends_before_start label_negated labelled_for_another last_decline last_question last_withdraw later_offer
later_offer_agreed negated negated_loosely offer_entries offer_rivals opening_decline opening_withdraw
other_verb record_others repeats_call replaced_in_call reply_decline reply_has_rival reply_withdraw rival
rival_after_change rival_after_no rival_anywhere rival_change rival_frame rival_labelled rival_message_change
rival_side rival_unit sentence_decline sentence_withdraw served_by_call shared shared_with_rival
stands_in_place tail_change tail_withdraw then_decline then_withdraw unexplained_change
values_decline values_question values_withdraw verb_decline verb_negated verb_question verb_withdraw wish_question
withdraw withdrawn_earlier last_only_forbids values_forbidden closing_decline closing_withdraw
"""
DIRECTIONS = dict.fromkeys(_FOR.split(), 1) | dict.fromkeys(_AGAINST.split(), -1)


def constant() -> Trees:
    """Answers one half to everything, so that the encoder is asked wherever it could be."""
    return Trees([""], np.zeros(1, NODE), np.zeros(1, np.int32))


def fit_values(readings: list[Reading]) -> Trees:
    first = _fit([row for reading in readings for row in value_rows(reading, None)], 120)
    return _fit([row for reading in readings for row in value_rows(reading, first)], 800)


def fit_actions(readings: list[Reading]) -> Trees:
    return _fit([row for reading in readings for row in action_rows(reading)], 350)


def _fit(rows: Sequence[Row], count: int) -> Trees:
    names = sorted({name for row in rows for name in row.features})
    table = Trees(names, np.zeros(1, NODE), np.zeros(1, np.int32)).table([row.features for row in rows])
    # Most features are nearly always 0. Binned by quantiles, their rare and telling values would share a bin with it.
    table = np.round(table / STEP) * STEP
    fitted = HistGradientBoostingClassifier(
        learning_rate=0.08,
        max_iter=count,
        max_depth=4,  # deeper trees are no better on unseen domains, and flip on cases that they haven't met
        min_samples_leaf=15,
        l2_regularization=3,
        max_features=0.3,
        monotonic_cst=[DIRECTIONS.get(name, 0) for name in names],
        early_stopping=False,
        random_state=0,
    ).fit(table, [row.label for row in rows], sample_weight=[row.weight for row in rows])
    # scikit-learn has no public view of its trees. The assertion below fails if this one changes.
    nodes, roots = [(0, 0.0, 0, 0, fitted._baseline_prediction.item())], [0]
    for (tree,) in fitted._predictors:
        roots.append(root := len(nodes))
        for at, node in enumerate(tree.nodes, root):
            children = (at, at) if node["is_leaf"] else (root + node["left"], root + node["right"])
            nodes.append((node["feature_idx"], node["num_threshold"], *children, node["value"] * node["is_leaf"]))
    trees = Trees(names, np.array(nodes, NODE), np.array(roots, np.int32))
    ours = trees.predict([row.features for row in rows[:200]])
    assert np.median(np.abs(ours - fitted.predict_proba(table[:200])[:, 1])) < 1e-4
    return trees
