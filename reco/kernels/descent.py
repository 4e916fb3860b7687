"""Stochastic gradient descent on ratings, for latent factors with or without a dense layer.

A user's or an item's row is its embedding, and then its bias. The raw output is the two biases,
plus the embeddings' dot product, plus `outputs . relu(layer @ (user, item, 1))`.
"""

from typing import NamedTuple

import numpy as np

from reco.arrays import Floats, Ints, SparseParts
from reco.kernels.compile import inner, kernel

_LAYER_STEP, _LAYER_DECAY = np.float32(0.1), np.float32(0.02)


class Network(NamedTuple):
    items: Floats
    layer: Floats
    """Hidden units by inputs. Plain factors have no hidden units."""
    outputs: Floats
    offset: float
    span: float
    """If above 0, the prediction is span * sigmoid(offset + 4 raw / span); else offset + raw."""
    regularization: float


@kernel
def descend(
    network: Network, users: Floats, events: tuple[Ints, Ints, Floats], rate: float
) -> None:
    """One pass over the events, each a user, an item and a rating. Changes all weights in place."""
    hidden, gradient = (
        np.empty(len(network.outputs), np.float32),
        np.empty(2 * users.shape[1], np.float32),
    )
    for event in range(len(events[0])):
        user, item = users[events[0][event]], network.items[events[1][event]]
        _step(network, user, item, events[2][event], np.float32(rate), True, hidden, gradient)


@kernel
def embed(network: Network, histories: SparseParts, rates: Floats) -> Floats:
    """Each history's row, by one pass over its ratings at each rate, with all else held still."""
    starts, items, ratings = histories
    users = np.zeros((len(starts) - 1, network.items.shape[1]), np.float32)
    hidden, gradient = (
        np.empty(len(network.outputs), np.float32),
        np.empty(2 * users.shape[1], np.float32),
    )
    for row in range(len(users)):
        for rate in rates:
            for cell in range(starts[row], starts[row + 1]):
                item = network.items[items[cell]]
                _step(network, users[row], item, ratings[cell], rate, False, hidden, gradient)
    return users


@kernel
def forward(network: Network, users: Floats, rows: Ints, items: Ints) -> Floats:
    """The prediction for each pair of `users[rows[n]]` and `items[n]`."""
    hidden = np.empty(len(network.outputs), np.float32)
    predictions = np.empty(len(rows), np.float32)
    for n in range(len(rows)):
        predictions[n] = _forward(network, users[rows[n]], network.items[items[n]], hidden)
    return predictions


@kernel
def forward_all(network: Network, users: Floats, dots: Floats, item_inputs: Floats) -> None:
    """Turns each user's dot products with all items into predictions, in place.

    `item_inputs` holds each hidden unit's input from each item, with the unit's own bias.
    """
    size, item_biases = users.shape[1] - 1, network.items[:, -1].copy()
    for row in range(len(users)):
        raw, user = dots[row], users[row]
        for unit, output in enumerate(network.outputs):
            from_user, from_items = _dot(network.layer[unit], user, size), item_inputs[unit]
            for item in range(len(raw)):
                raw[item] += output * max(from_user + from_items[item], np.float32(0))
        for item in range(len(raw)):
            raw[item] = _squashed(network, raw[item] + user[size] + item_biases[item])


@inner
def _forward(network: Network, user: Floats, item: Floats, hidden: Floats) -> np.float32:
    size = len(user) - 1
    raw = user[size] + item[size] + _dot(user, item, size)
    for unit in range(len(hidden)):
        weights = network.layer[unit]
        total = _dot(weights, user, size) + _dot(weights[size:], item, size) + weights[2 * size]
        hidden[unit] = max(total, np.float32(0))
        raw += network.outputs[unit] * hidden[unit]
    return _squashed(network, raw)


@inner
def _step(
    network: Network,
    user: Floats,
    item: Floats,
    rating: np.float32,
    rate: np.float32,
    learns_all: bool,
    hidden: Floats,
    gradient: Floats,
) -> None:
    """With the sigmoid this descends the cross-entropy, whose gradient has the same plain form."""
    size = len(user) - 1
    step = rate * (rating - _forward(network, user, item, hidden))
    kept = np.float32(1) - rate * np.float32(network.regularization)
    # Every event moves the layer's weights, so their steps are smaller.
    shared, slowly = _LAYER_STEP * step, np.float32(1) - _LAYER_DECAY * (np.float32(1) - kept)
    for n in range(size):
        gradient[n], gradient[size + n] = item[n], user[n]
    for unit in range(len(hidden)):
        if hidden[unit] > 0:
            weights, output = network.layer[unit], network.outputs[unit]
            for n in range(2 * size):
                gradient[n] += output * weights[n]
            if learns_all:
                for n in range(size):
                    weights[n] = slowly * weights[n] + shared * output * user[n]
                    weights[size + n] = slowly * weights[size + n] + shared * output * item[n]
                weights[2 * size] += shared * output
                network.outputs[unit] = slowly * output + shared * hidden[unit]
    for n in range(size):
        user[n] = kept * user[n] + step * gradient[n]
    user[size] = kept * user[size] + step
    if learns_all:
        for n in range(size):
            item[n] = kept * item[n] + step * gradient[size + n]
        item[size] = kept * item[size] + step


@inner
def _squashed(network: Network, raw: np.float32) -> np.float32:
    if network.span == 0:
        return np.float32(network.offset + raw)
    return np.float32(network.span / (1 + np.exp(-network.offset - 4 * raw / network.span)))


@inner
def _dot(first: Floats, second: Floats, size: int) -> np.float32:
    total = np.float32(0)
    for n in range(size):
        total += first[n] * second[n]
    return total
