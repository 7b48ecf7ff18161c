"""Runs a model the same way in PyTorch and through TT-NN, so that the results can be compared."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import torch

from ..model.errors import UsageError
from ..model.failure import Kind, Severity
from ..model.report import Report
from ..pytorch import Backend, CheckError, ModelOptions
from ..pytorch.capture import as_arguments, name_of
from ..pytorch.containers import contents_of
from ..pytorch.lower_op import tensors_in
from ..pytorch.options import changed

_TRAIN_SEED = 99
_EVAL_SEED = 0
_DROPOUT_SUFFIXES = ("dropout", "dropout_prob", "drop_prob", "layerdrop")


class ModelTester:
    """The test of one model, in `train` or `eval` mode.

    A subclass defines `_load_model` and `_load_inputs`. Any other method may be overridden.
    """

    def __init__(self, model_name: str, mode: str, batch_size: int = 1) -> None:
        if mode not in ("train", "eval"):
            raise ValueError(f"there is no mode '{mode}'; choose from train, eval")
        self.model_name = model_name
        self.mode = mode
        self.batch_size = batch_size
        self.reports: list[Report] = []
        """Of the last run with `as_ttnn`: one for each graph, forward or backward."""
        self.model = self._load_model()
        self.inputs = self._inputs_for(batch_size)

    def _load_model(self) -> Any:
        raise NotImplementedError("a subclass of ModelTester must define _load_model")

    def _load_inputs(self, batch_size: int) -> Any:
        raise NotImplementedError("a subclass of ModelTester must define _load_inputs")

    def _inputs_for(self, batch_size: int) -> Any:
        """Test classes from before June 2025 have a `_load_inputs` that takes no batch size."""
        load: Callable[..., Any] = self._load_inputs
        if inspect.signature(load).parameters:
            return load(batch_size)
        if batch_size != 1:
            raise ValueError(f"the _load_inputs of {type(self).__name__} takes no batch size, so that must be 1")
        return load()

    def set_model_train(self, model: Any) -> Any:
        """Puts the model in training mode, but with dropout off, so that two runs agree."""
        model.train()
        model.zero_grad()
        for layer in model.modules():
            if isinstance(layer, torch.nn.modules.dropout._DropoutNd):
                layer.p = 0.0
            # Attention layers and stochastic depth keep a number in place of a module.
            for name, value in list(vars(layer).items()):
                if isinstance(value, float) and name.endswith(_DROPOUT_SUFFIXES):
                    setattr(layer, name, 0.0)
        return model

    def set_model_eval(self, model: Any) -> Any:
        return model.eval()

    def set_inputs_train(self, inputs: Any) -> Any:
        args, kwargs = as_arguments(inputs)
        floats = [tensor for tensor in tensors_in((args, kwargs)) if tensor.is_floating_point()]
        if not floats:
            raise ValueError("no input is a tensor of floats, so none has a gradient; give embeddings, not token ids")
        for tensor in floats:
            tensor.requires_grad_(True)
        return inputs

    def set_inputs_eval(self, inputs: Any) -> Any:
        return inputs

    def compile_model(self, model: Any, option: ModelOptions | Mapping[str, Any] | None) -> Any:
        options = changed(None, option) if isinstance(option, Mapping) else option
        backend = Backend(options, raises=False)
        self.reports = backend.reports
        # Past a few compilations of one function, PyTorch would silently run it uncompiled.
        torch.compiler.reset()
        return torch.compile(model, backend=backend, dynamic=False)

    def run_model(self, model: Any, inputs: Any) -> Any:
        args, kwargs = as_arguments(inputs)
        return model(*args, **kwargs)

    def append_fake_loss_function(self, outputs: Any) -> Any:
        """The mean of the outputs that have gradients."""
        means = [output.mean() for output in tensors_in(outputs) if output.requires_grad]
        if not means:
            raise ValueError(f"no tensor with a gradient is in the model's {type(outputs).__name__}")
        return torch.stack(means).mean()

    def get_results_train(self, model: Any, inputs: Any, outputs: Any) -> Any:
        """The gradient of the inputs, which has passed through every layer."""
        if isinstance(inputs, Mapping):
            return {name: getattr(value, "grad", None) for name, value in inputs.items()}
        if isinstance(inputs, list | tuple):
            return [getattr(value, "grad", None) for value in inputs]
        return inputs.grad

    def get_results_eval(self, model: Any, inputs: Any, outputs: Any) -> Any:
        return outputs

    def test_model_train(self, as_ttnn: bool = False, option: Any = None) -> Any:
        torch.manual_seed(_TRAIN_SEED)
        model = self.set_model_train(self.model)
        inputs = self.set_inputs_train(self.inputs)
        for _, tensor in contents_of(inputs, enters_code=False).tensors:
            # Or this run would add to the very tensor that the last one returned.
            tensor.grad = None
        if as_ttnn:
            model = self.compile_model(model, option)
        outputs = self.run_model(model, inputs)
        self.append_fake_loss_function(outputs).backward()
        results = self.get_results_train(model, inputs, outputs)
        if as_ttnn:
            self._require_runnable()
        return results

    def test_model_eval(self, as_ttnn: bool = False, option: Any = None) -> Any:
        torch.manual_seed(_EVAL_SEED)
        with torch.no_grad():
            model = self.set_model_eval(self.model)
            inputs = self.set_inputs_eval(self.inputs)
            if as_ttnn:
                model = self.compile_model(model, option)
            outputs = self.run_model(model, inputs)
            results = self.get_results_eval(model, inputs, outputs)
        if as_ttnn:
            self._require_runnable()
        return results

    def test_model(self, as_ttnn: bool = False, option: Any = None) -> Any:
        """The outputs, or in `train` mode the gradient of the inputs. Raises `CheckError` if TT-NN refuses an op."""
        if self.mode == "train":
            return self.test_model_train(as_ttnn, option)
        return self.test_model_eval(as_ttnn, option)

    def _require_runnable(self) -> None:
        """Raises unless every graph can run. Whether its values are good enough is for the caller to say."""
        # A subclass may have an `__init__` and a `compile_model` that do not call ours.
        if not getattr(self, "reports", None):
            raise UsageError(
                f"torch.compile made no graph of {name_of(self.model)}, so nothing was checked; try check()"
            )
        for report in self.reports:
            for finding in report.findings:
                if finding.severity is Severity.ERROR and finding.kind is not Kind.GOLDEN_MISMATCH:
                    raise CheckError(report)
