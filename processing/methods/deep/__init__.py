"""CorrNet's deep rivals: convolutional and recurrent networks on the same instances."""

from pydantic import Field

from processing.estimators.sequence_networks import Network
from processing.evaluation.contract import Workload
from processing.evaluation.targets import Target
from processing.methods.instances import ReadsInstances
from processing.methods.instances.settings import (
    ADVANCED,
    BatchSize,
    InstanceSettings,
    MaxEpochs,
    MaxTrainingWindows,
)

NETWORK_TITLES: dict[Network, str] = {
    "cnn-2": "1D-CNN, 2 layers",
    "cnn-4": "1D-CNN, 4 layers",
    "lstm": "LSTM",
    "bilstm": "BiLSTM",
}
_SECONDS_PER_SAMPLE = {"cnn-2": 2e-7, "cnn-4": 3e-7, "lstm": 4e-7, "bilstm": 8e-7}


class DeepSettings(InstanceSettings):
    network: Network = Field(
        "cnn-2",
        title="Network",
        description="A convolutional network of two or four layers, or a recurrent one that reads "
        "forwards or both ways.",
    )
    width: int = Field(
        32,
        ge=1,
        le=512,
        title="Width",
        description="Filters in each convolutional layer, or recurrent units.",
        json_schema_extra=ADVANCED,
    )
    batch_size: BatchSize = 64
    max_epochs: MaxEpochs = 20
    max_training_windows: MaxTrainingWindows = 8192

    def default_groups(self) -> int:
        return 5


class Deep(ReadsInstances[DeepSettings]):
    name = "deep"
    title = "Deep networks"
    purpose = "Learns from the raw samples"
    summary = (
        "A 1D-CNN, LSTM or BiLSTM that learns from the samples of each window, with no features "
        "chosen by hand. These are the rivals in the CorrNet paper."
    )
    settings = DeepSettings
    implementation = "processing.methods.deep.method:DeepMethod"
    published_difference = (
        "As published, signals are down-sampled by dropping samples, and early stopping watches "
        "shuffled windows of the training people."
    )
    default_target = "valence-2"

    def account(self, settings: DeepSettings, target: Target) -> str:
        return f"A network ({NETWORK_TITLES[settings.network]}) learned from each window's samples."

    def seconds(self, workload: Workload, settings: DeepSettings) -> float:
        windows = min(workload.training_windows, settings.max_training_windows)
        samples = workload.folds * settings.max_epochs * windows * settings.length
        return 10 + samples * _SECONDS_PER_SAMPLE[settings.network] * settings.width / 32


DESCRIPTION = Deep()
