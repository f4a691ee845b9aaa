"""Train a small PyTorch network on the lifted codes.

    pip install "sparselift[torch]"
    python examples/train_network.py tickets.csv

The file is anything that ``sparselift.read_dataset`` reads. A fifth of its rows are held out.
"""

import argparse

import torch

import sparselift as sl
from sparselift.torch import LiftEmbedding

BATCH = 64


class Network(torch.nn.Module):
    """Concept embeddings, a convolution over each three words, and the strongest of each filter."""

    def __init__(self, n_labels: int, dim: int = 64, filters: int = 128) -> None:
        super().__init__()
        self.embedding = LiftEmbedding(dim)
        self.convolution = torch.nn.Conv1d(dim, filters, 3, padding=2)
        self.output = torch.nn.Sequential(torch.nn.Dropout(0.3), torch.nn.Linear(filters, n_labels))

    def forward(self, texts: list[str]) -> torch.Tensor:
        words = self.embedding(self.embedding.ids(texts)).transpose(1, 2)
        # After three blank words, every text looks the same however far its batch pads it.
        words = torch.nn.functional.pad(words, (0, 3))
        return self.output(self.convolution(words).relu().amax(dim=2))


def main() -> None:
    parser = argparse.ArgumentParser(description="Train a small network on the lifted codes.")
    parser.add_argument("data", help="a file of texts and labels")
    parser.add_argument("--epochs", type=int, default=6)
    arguments = parser.parse_args()

    data = sl.read_dataset(arguments.data)
    numbers = {label: i for i, label in enumerate(sorted(set(data.labels)))}
    labels = torch.tensor([numbers[label] for label in data.labels])
    torch.manual_seed(0)
    held, train = torch.randperm(len(labels)).tensor_split([len(labels) // 5])
    network = Network(len(numbers))
    optimiser = torch.optim.AdamW(network.parameters(), lr=5e-3)

    def scores(rows: torch.Tensor) -> torch.Tensor:
        return network([data.texts[row] for row in rows.tolist()])

    for epoch in range(1, arguments.epochs + 1):
        network.train()
        for rows in train[torch.randperm(len(train))].split(BATCH):
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(scores(rows), labels[rows]).backward()
            optimiser.step()
        network.eval()
        with torch.no_grad():
            predicted = torch.cat([scores(rows).argmax(dim=1) for rows in held.split(BATCH)])
        print(f"epoch {epoch}: held-out accuracy {(predicted == labels[held]).float().mean():.1%}")


if __name__ == "__main__":
    main()
