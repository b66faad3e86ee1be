"""Networks that read a window's samples and answer with class scores or a rating."""

from dataclasses import dataclass
from typing import Any, Literal

from processing.estimators.keras_adapter import Loss

Network = Literal["cnn-2", "cnn-4", "lstm", "bilstm"]
_KERNEL = 5


@dataclass(frozen=True)
class SequenceNetwork:
    network: Network
    length: int
    channels: int
    width: int  # filters a layer, or recurrent units
    outputs: int
    loss: Loss

    def build(self, keras: Any) -> Any:
        layers = keras.layers
        if self.network in ("lstm", "bilstm"):
            recurrent = layers.LSTM(self.width, use_cudnn=False)  # XLA cannot compile cuDNN's
            body = [layers.Bidirectional(recurrent) if self.network == "bilstm" else recurrent]
        else:
            body = [
                layers.Conv1D(self.width, _KERNEL, strides=2, padding="same", activation="relu")
                for _ in range(2 if self.network == "cnn-2" else 4)
            ]
            body.append(layers.GlobalAveragePooling1D())
        return keras.Sequential(
            [keras.Input((self.length, self.channels)), *body, layers.Dense(self.outputs)]
        )
