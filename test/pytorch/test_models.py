"""Real models with their real weights. They are downloaded from Hugging Face on first use."""

import matplotlib.cbook
import pytest
import timm
import torch
import transformers
from PIL import Image

from ttnn_validate.pytorch import describe

TEXT = "The quick brown fox jumps over the lazy dog, and then it runs far away into the forest to look for its friends."


def photograph():
    """The portrait that Matplotlib ships as sample data."""
    return Image.open(matplotlib.cbook.get_sample_data("grace_hopper.jpg", asfileobj=False))


def text_model(kind, name):
    return kind.from_pretrained(name), transformers.AutoTokenizer.from_pretrained(name)(TEXT, return_tensors="pt")


def resnet(name):
    model = timm.create_model(f"hf_hub:{name}", pretrained=True)
    return model, timm.data.create_transform(**timm.data.resolve_model_data_config(model))(photograph())[None]


def vit(name):
    pixels = transformers.AutoImageProcessor.from_pretrained(name)(photograph(), return_tensors="pt")
    return transformers.AutoModelForImageClassification.from_pretrained(name), pixels


MODELS = {
    "distilbert/distilgpt2": lambda name: text_model(transformers.AutoModelForCausalLM, name),
    "distilbert/distilbert-base-uncased": lambda name: text_model(transformers.AutoModel, name),
    "timm/resnet18.a1_in1k": resnet,
    "google/vit-base-patch16-224": vit,
}


@pytest.mark.parametrize("name", MODELS)
def test_in_bfloat16_every_op_is_checked_and_passes(name, check, figure):
    model, inputs = MODELS[name](name)

    report = check(model.eval(), inputs)

    assert report.verdict == "pass" and not report.findings, describe(report)
    output = report.accuracy.outputs[0]
    compared = sum(row.golden == "given" for row in report.accuracy.ops)
    figure(f"{name}, bf16: emulated PCC {output.pcc:.5f}, relative RMS {output.rel_rms:.2g}; {compared} aten ops")
    assert output.golden == "given" and output.pcc >= 0.99


@pytest.mark.parametrize("name", MODELS)
def test_with_bfp4_weights_the_layers_that_lose_most_are_named(name, check, figure):
    model, inputs = MODELS[name](name)

    report = check(model.eval(), inputs, weight_format="bfp4", fix_budget=0)

    (note,) = (note for note in report.notes if "lose most" in note)
    figure(f"{name}, bfp4: emulated PCC {report.accuracy.outputs[0].pcc:.4f}; {note}")
    assert {finding.kind for finding in report.findings} == {"golden_mismatch"}
    layers = [model.get_submodule(location.partition("/")[0]) for location in note.split('"')[1::2]]
    assert len(layers) == 5 and all(layer.weight.dim() >= 2 for layer in layers)


SMALL = {"hidden_size": 64, "intermediate_size": 96, "num_hidden_layers": 1, "num_attention_heads": 2, "vocab_size": 99}


def tokens():
    return {
        "input_ids": torch.randint(3, 99, (2, 9)),
        "attention_mask": (torch.arange(9) < torch.tensor([[9], [6]])).long(),
    }


def from_timm(name, size=64, **options):
    return timm.create_model(name, num_classes=10, **options), torch.randn(1, 3, size, size)


ARCHITECTURES = {
    "llama": lambda: (
        transformers.LlamaForCausalLM(transformers.LlamaConfig(**SMALL, num_key_value_heads=1)),
        tokens(),
    ),
    "roberta": lambda: (transformers.RobertaModel(transformers.RobertaConfig(**SMALL)), tokens()),
    "t5": lambda: (
        transformers.T5Model(transformers.T5Config(d_model=64, d_kv=16, d_ff=96, num_layers=1, vocab_size=99)),
        {**tokens(), "decoder_input_ids": torch.randint(99, (2, 5))},
    ),
    "swin": lambda: from_timm("swin_tiny_patch4_window7_224", img_size=64, window_size=4, depths=(2,), num_heads=(3,)),
    "convnext": lambda: from_timm("test_convnext"),
    "efficientnet": lambda: from_timm("test_efficientnet"),
    "lstm": lambda: (torch.nn.LSTM(16, 32, batch_first=True, bidirectional=True), torch.randn(2, 4, 16)),
    "gru": lambda: (torch.nn.GRU(16, 32), torch.randn(4, 2, 16)),
    "transformer": lambda: (
        torch.nn.Transformer(32, 2, 1, 1, 64, batch_first=True),
        (torch.randn(2, 7, 32), torch.randn(2, 5, 32)),
    ),
}


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_other_architectures_with_random_weights(name, check):
    model, inputs = ARCHITECTURES[name]()

    report = check(model.eval(), inputs)

    assert report.verdict == "pass" and not report.findings, describe(report)
