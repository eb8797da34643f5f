import random
import subprocess
import time
from itertools import islice

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torchvision.models import vgg

from benchmarks.harness import IMPASTO
from core.errors import ImpastoError
from core.hardware import PLAIN, Hardware, best_hardware
from core.images import Picture, read_pixels, resize, write_picture
from core.paths import PAINTINGS
from core.pretrained import IMAGENET_MEAN, IMAGENET_STD
from core.style import Recipe, Training, load_style, train_style
from core.style.classic import Classic
from core.style.crops import Crops
from core.style.descent import Descent
from core.style.layers import to_tensor
from core.style.loss import FULL_DEPTH, PerceptualLoss, gram
from core.style.optimizer import Soap
from core.style.painting import read_painting
from core.style.vgg import load_vgg, vgg_weights

PAINTING = PAINTINGS / "hokusai_poppies.jpg"
QUICK = Recipe(minutes=5, style_size=96)


def test_gram_by_hand():
    features = torch.tensor([[[[1.0, 2.0]], [[3.0, 4.0]]]])
    assert gram(features)[0].tolist() == [[5 / 4, 11 / 4], [11 / 4, 25 / 4]]


@pytest.mark.parametrize("hardware", [PLAIN, best_hardware(), Hardware(PLAIN.device, torch.bfloat16)], ids=repr)
def test_the_loss_and_its_gradient_match_plain_autograd(photo, hardware):
    layers = vgg.make_layers(vgg.cfgs["D"])[:23]
    layers.load_state_dict({name.removeprefix("features."): tensor for name, tensor in vgg_weights().items()})

    def features(x):
        x = (x - torch.tensor(IMAGENET_MEAN)[:, None, None]) / torch.tensor(IMAGENET_STD)[:, None, None]
        return [layers[:end](x).flatten(2) for end in (4, 9, 16, 23)]

    painting = read_painting(PAINTING, 64)
    original, painted = to_tensor(photo[:32, :32], PLAIN), to_tensor(photo[40:72, 60:92], PLAIN).requires_grad_()
    pairs = zip(features(painted), features(to_tensor(painting, PLAIN)), strict=True)
    style = sum(F.mse_loss(a @ a.mT / a.numel(), b @ b.mT / b.numel()) for a, b in pairs)
    expected = F.mse_loss(features(painted)[1], features(original)[1]) + 1e5 * style
    found = sum(
        PerceptualLoss(load_vgg(hardware), painting, 1e10, FULL_DEPTH)(
            *(x.to(hardware.device) for x in (painted, original))
        )
    )
    rough = hardware.int8 or hardware.dtype != torch.float32
    assert found.item() == pytest.approx(expected.item(), rel=0.03 if rough else 1e-3)
    gradients = [torch.autograd.grad(loss, painted)[0].flatten() for loss in (found, expected)]
    assert F.cosine_similarity(*gradients, dim=0) > (0.92 if hardware.int8 else 0.95 if rough else 0.999)


def test_training_lowers_the_loss_on_an_unseen_painting(tmp_path, photo):
    stripes = np.array([[250, 220, 20], [20, 20, 90]], np.uint8)[np.arange(96) // 6 % 2][:, None].repeat(96, 1)
    write_picture(Picture(stripes), tmp_path / "stripes.png")
    training = Training(tmp_path / "stripes.png", recipe=QUICK)
    loss, pixels = PerceptualLoss(load_vgg(PLAIN), stripes, 1e10), to_tensor(photo, PLAIN)
    before = sum(loss(to_tensor(training.style()(photo), PLAIN), pixels))
    list(islice(training, 35))
    assert training.save().stem == "stripes"
    assert sum(loss(to_tensor(load_style("stripes")(photo), PLAIN), pixels)) < 0.6 * before
    further = Training(None, recipe=QUICK, start="stripes")
    list(islice(further, 2))
    assert load_style(further.save()).card.steps == 37 and further.output.stem == "stripes-2"


def test_a_faint_painting_gets_more_weight_but_not_enough_to_erase_the_subject():
    bold = read_painting(PAINTINGS / "van_gogh_cafe_terrace.jpg", 128)
    weights = PerceptualLoss(load_vgg(PLAIN), np.stack([bold, bold // 2 + 120, bold // 10 + 220]), None).style_weight
    assert weights[0] < weights[1] < weights[2] == 5e10


def test_a_taken_name_is_refused_before_any_work():
    assert train_style(PAINTING, minutes=0.01, name="Mine", style_size=64).card.title == "Mine"
    for name in ("mine", "starry-night"):
        with pytest.raises(ImpastoError, match="already"):
            Training(PAINTING, name=name)


def test_the_classic_recipe_runs_by_epochs(tmp_path, copy_samples):
    recipe = Recipe("classic", style_size=64, epochs=2, batch_size=2, image_size=32)
    training = Training(PAINTING, copy_samples(tmp_path / "photos", "cat", "dog", "owl"), recipe)
    assert len(list(training)) == 4
    assert isinstance(load_style(training.save()).network, Classic)


def test_a_killed_run_resumes(home):
    command = [*IMPASTO, "train", str(PAINTING), "--style-size", "96", "--minutes", "5"]
    with subprocess.Popen(command) as process:
        while not list(home.glob("styles/.runs/*.pt")):
            assert process.poll() is None
            time.sleep(0.1)
        time.sleep(random.Random(0).uniform(0, 2))
        process.kill()
    assert not list(home.glob("styles/*.safetensors"))
    training = Training(PAINTING, recipe=QUICK)
    steps = training.steps
    assert steps > 0 and training.resumed_seconds >= 5
    next(iter(training))
    assert load_style(training.save()).card.steps == steps + 1
    assert not list(home.glob("styles/.runs/*.pt"))


@pytest.mark.parametrize("kind", ["fast", "classic"])
def test_a_real_run_survives_a_nan(kind):
    training = Training(PAINTING, recipe=Recipe(kind, 5, 96, batch_size=1, image_size=32))
    steps = iter(training)
    next(steps)
    next(training.model.parameters()).data.fill_(torch.nan)
    assert [step.loss is None for step in islice(steps, 3)] == [True, False, False]


def test_a_nan_rolls_back_and_goes_on():
    torch.manual_seed(0)
    model = torch.nn.Linear(4, 4)
    descent = Descent(model, Soap(model.parameters(), 0.1, torch.float32, 0.85), averaging=5, clip=1)

    def objective():
        return (loss := (model(torch.eye(4)) - 3).square().mean()), loss

    for _ in range(30):
        descent.step(objective, 0.1)
    model.weight.data[0, 0] = float("nan")
    assert descent.step(objective, 0.1) is None
    assert [descent.step(objective, 0.1) for _ in range(60)][-1] < 0.05 and descent.rollbacks == 1
    with pytest.raises(ImpastoError, match="overflowing"):
        for _ in range(20):
            descent.step(lambda: (objective()[0] * float("inf"),) * 2, 0.1)


def test_useless_files_are_skipped_and_counted(tmp_path, photo, copy_samples):
    folder = tmp_path / "photos"
    write_picture(Picture(photo[:8, :8]), folder / "icon.png")
    for name in ("broken.jpg", "._cat.jpg", "notes.txt"):
        (folder / name).write_text("no picture")
    with pytest.raises(ImpastoError, match=r"no usable photo.*4 files were skipped"):
        Crops(folder, 0)
    copy_samples(folder / "deep/down", "cat", "dog")
    crops = Crops(folder, 0)
    assert {crops.varied(96).shape for _ in range(8)} == {(96, 96, 3)}
    assert (crops.count, crops.skipped) == (2, 4)


@pytest.mark.parametrize(
    ("size", "shape"), [((6, 4), (192, 288)), ((3000, 2000), (448, 672)), ((9000, 300), (300, 600))]
)
def test_any_painting_gets_a_workable_size(tmp_path, size, shape):
    write_picture(Picture(resize(read_pixels(PAINTING), *size)), tmp_path / "painting.jpg")
    assert read_painting(tmp_path / "painting.jpg").shape[:2] == shape
