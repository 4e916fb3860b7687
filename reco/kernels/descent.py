"""Stochastic gradient descent on ratings, for latent factors with or without a dense layer.

A user's or an item's row is its embedding, and then its bias. The raw output is the two biases,
plus the embeddings' dot product, plus `outputs . relu(layer @ (user, item, 1))`.
"""

from typing import NamedTuple

import numpy as np

from reco.arrays import Floats, Ints, SparseParts
from reco.kernels.compile import inlined, kernel

# The layer is shared by all events, so it learns from one in so many, and in smaller steps.
_LAYER_EVERY, _LAYER_STEP, _LAYER_DECAY = 4, np.float32(0.4), np.float32(0.08)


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
    hidden, inputs, gradient = _buffers(network)
    kept = np.float32(1 - rate * network.regularization)
    layer_kept = np.float32(1 - _LAYER_DECAY * (1 - kept))
    for event in range(len(events[0])):
        user, item = users[events[0][event]], network.items[events[1][event]]
        step = np.float32(rate) * (events[2][event] - _forward(network, user, item, hidden, inputs))
        _backward(network, user, item, hidden, gradient)
        if event % _LAYER_EVERY == 0:
            _move_layer(network, hidden, inputs, _LAYER_STEP * step, layer_kept)
        _move(user, gradient, step, kept)
        _move(item, gradient[len(user) - 1 :], step, kept)


@kernel
def embed(network: Network, histories: SparseParts, rates: Floats) -> Floats:
    """Each history's row, by one pass over its ratings at each rate, with all else held still."""
    starts, items, ratings = histories
    users = np.zeros((len(starts) - 1, network.items.shape[1]), np.float32)
    hidden, inputs, gradient = _buffers(network)
    for row, user in enumerate(users):
        for rate in rates:
            for cell in range(starts[row], starts[row + 1]):
                item = network.items[items[cell]]
                step = rate * (ratings[cell] - _forward(network, user, item, hidden, inputs))
                _backward(network, user, item, hidden, gradient)
                _move(user, gradient, step, np.float32(1 - rate * network.regularization))
    return users


@kernel
def forward(network: Network, users: Floats, rows: Ints, items: Ints) -> Floats:
    """The prediction for each pair of `users[rows[n]]` and `items[n]`."""
    hidden, inputs, _ = _buffers(network)
    predictions = np.empty(len(rows), np.float32)
    for n in range(len(rows)):
        predictions[n] = _forward(network, users[rows[n]], network.items[items[n]], hidden, inputs)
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


@kernel
def _buffers(network: Network) -> tuple[Floats, Floats, Floats]:
    units, width = network.layer.shape
    return (
        np.empty(units, np.float32),
        np.empty(width - 1, np.float32),
        np.empty(width - 1, np.float32),
    )


@inlined
def _forward(
    network: Network, user: Floats, item: Floats, hidden: Floats, inputs: Floats
) -> np.float32:
    size = len(user) - 1
    raw = user[size] + item[size] + _dot(user, item, size)
    if len(hidden):
        _join(inputs, user, item)
    for unit in range(len(hidden)):
        weights = network.layer[unit]
        hidden[unit] = max(_dot(weights, inputs, 2 * size) + weights[2 * size], np.float32(0))
        raw += network.outputs[unit] * hidden[unit]
    return _squashed(network, raw)


@inlined
def _backward(
    network: Network, user: Floats, item: Floats, hidden: Floats, gradient: Floats
) -> None:
    """Of the raw output, by the user's embedding and then the item's.

    With the sigmoid, descent is on the cross-entropy, whose gradient has the same plain form.
    """
    _join(gradient, item, user)
    for unit in range(len(hidden)):
        if hidden[unit] > 0:
            weights, output = network.layer[unit], network.outputs[unit]
            for n in range(len(gradient)):
                gradient[n] += output * weights[n]


@inlined
def _move_layer(
    network: Network, hidden: Floats, inputs: Floats, step: np.float32, kept: np.float32
) -> None:
    for unit in range(len(hidden)):
        if hidden[unit] > 0:
            output = network.outputs[unit]
            _move(network.layer[unit], inputs, step * output, kept)
            network.outputs[unit] = kept * output + step * hidden[unit]


@inlined
def _move(weights: Floats, gradient: Floats, step: np.float32, kept: np.float32) -> None:
    """The last weight is a bias."""
    size = len(weights) - 1
    for n in range(size):
        weights[n] = kept * weights[n] + step * gradient[n]
    weights[size] = kept * weights[size] + step


@inlined
def _join(both: Floats, first: Floats, second: Floats) -> None:
    later = both[len(first) - 1 :]
    for n in range(len(later)):
        both[n] = first[n]
    for n in range(len(later)):
        later[n] = second[n]


@inlined
def _squashed(network: Network, raw: np.float32) -> np.float32:
    if network.span == 0:
        return np.float32(network.offset + raw)
    return np.float32(network.span / (1 + np.exp(-network.offset - 4 * raw / network.span)))


@inlined
def _dot(first: Floats, second: Floats, size: int) -> np.float32:
    total = np.float32(0)
    for n in range(size):
        total += first[n] * second[n]
    return total
