import doctest

import numpy as np
import plywood
import plywood.torch
import pytest
import torch

SIGHT = {
    "glance": {"width": 16, "layers": 1, "heads": 2, "mlp_width": 32},
    "shortlist": 0,
    "study": {"width": 16, "layers": 1, "heads": 0, "mlp_width": 16},
}


def has_tie(network, batch):
    """The positions in which rounding decides the order of the shortlist."""
    if getattr(network.head, "study", None) is None:
        return torch.zeros(len(batch.legal), dtype=torch.bool)
    glancing = plywood.torch.load(network.model)
    glancing.head.study = None
    with torch.no_grad():
        best = glancing(batch).logits.topk(network.head.shortlist + 1).values
    return ((best[:, :-1] - best[:, 1:] < 1e-5) & batch.legal[:, 1 : best.shape[1]]).any(1)


def assert_alike(model, games):
    network = plywood.torch.load(model)
    batch = network.batch([*games, "f3 e5 g4 Qh4#", "a4 e5"])
    with torch.no_grad():
        output = network(batch)
    ours = torch.tensor(model.score(games)["probability"])
    played = (batch.played >= 0).nonzero()[: len(ours), 0]
    errors = (output.probabilities[played, batch.played[played]] - ours).abs()
    tied = has_tie(network, batch)[played]
    assert tied.float().mean() < 0.02
    assert errors[~tied].max() < 2e-5
    assert output.probabilities[batch.last[-2]].sum() == 0
    last = dict(zip(batch.moves[-1], output.probabilities[-1].tolist(), strict=False))
    assert last == pytest.approx(model.predict("a4 e5").moves, abs=1e-4)
    np.testing.assert_allclose(
        output.hidden_states[:, -3:], model.hidden_states("a4 e5"), atol=1e-3, rtol=1e-4
    )


def test_the_built_in_and_a_fitted_model_match(model, fitted, games):
    assert_alike(model, games)
    assert_alike(fitted, games[:2])


@pytest.mark.parametrize("settings", [{}, {"model.heads": 0}, {"model.sight": SIGHT, "model.context": 5}])
def test_other_shapes_match(data, games, tmp_path, settings):
    plywood.train("tiny", data, out=tmp_path, steps=10, settings=settings)
    assert_alike(plywood.Model(tmp_path), games[:3])


def test_a_network_learns_and_becomes_a_model_again(model, games):
    network = plywood.torch.load()
    assert network.to_model().predict("e4") == model.predict("e4")
    batch = next(network.batches(games, size=2))
    torch.nn.functional.cross_entropy(network(batch).logits, batch.played).backward()
    assert [name for name, it in network.named_parameters() if it.grad is None] == [
        "outcome.weight",
        "time.weight",
    ]
    torch.optim.Adam(network.parameters(), lr=1e-4).step()
    assert (
        network.to_model().entropy(games[:2])["bits_per_ply"]
        < model.entropy(games[:2])["bits_per_ply"] - 0.01
    )


def test_the_modules_example_holds():
    assert doctest.testmod(plywood.torch) == (0, 4)


def test_the_thinking_time_follows_the_clocks(model):
    network, told = plywood.torch.load(model), {"elo": 1500, "time_control": "600+0"}
    batch = network.batch(["e4 e5 Nf3 f5"] * 2, clocks=[(2, 500), (500, 500)], **told)
    output = network(batch)
    hurried, calm = output.time_logits[batch.last].softmax(-1)[:, :3].sum(-1)
    assert hurried > calm
    ours = model.predict("e4 e5 Nf3 f5", clocks=(2, 500), **told).best_probability
    assert output.probabilities[batch.last[0]].max().item() == pytest.approx(ours, abs=1e-4)
