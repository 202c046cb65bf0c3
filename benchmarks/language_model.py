"""The pretrained part beside transformers on torch, with the same model, texts and windows, on one core.

Both give the hidden states and each piece's surprisal. `--peer` names a Python that has torch and transformers.
"""

import argparse
import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.harness import CORPORA, markdown, read_table, timed
from language import causal_model

PEER = """
import json, sys, time, numpy as np, torch, transformers
name, revision, precision, folder = sys.argv[1:]
torch.set_num_threads(1)
model = transformers.AutoModelForCausalLM.from_pretrained(name, revision=revision, dtype=getattr(torch, precision))
layer = round(0.75 * model.config.num_hidden_layers)

@torch.inference_mode()
def read(window):
    pieces = torch.tensor([[0, *window]])
    said = model(pieces, output_hidden_states=True, use_cache=False)
    nats = torch.nn.functional.cross_entropy(said.logits[0, :-1].float(), pieces[0, 1:], reduction="none")
    return said.hidden_states[layer][0, 1:].float().numpy(), nats.numpy() / np.log(2)

windows = json.load(open(f"{folder}/windows.json"))
read(windows[0][:20])
began = time.process_time()
states, bits = zip(*map(read, windows))
print(time.process_time() - began)
np.savez(f"{folder}/{precision}.npz", states=np.vstack(states), bits=np.concatenate(bits))
"""


def main(peer: str, people: int, precisions: list[str]) -> None:
    texts = [row["text"] for row in read_table(CORPORA / "worry" / "samples.csv")[: 4 * people]]
    windows = [window.tolist() for text in texts for window in causal_model.windows_of(causal_model.pieces_of(text))]
    pieces = sum(map(len, windows))
    causal_model.read("To load the model.")
    began = time.process_time()
    readings = [reading for text in texts if (reading := causal_model.read(text))]
    ours = time.process_time() - began
    states, bits = np.vstack([each.states for each in readings]), np.concatenate([each.surprisal for each in readings])
    rows = [("Loquela", f"{pieces / ours:.0f}", "", "", "")]
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "windows.json").write_text(json.dumps(windows))
        for precision in precisions:
            theirs = float(timed(peer, "-c", PEER, causal_model.NAME, causal_model.REVISION, precision, folder).output)
            exact = np.load(f"{folder}/{precision}.npz")
            lengths = np.linalg.norm(states, axis=1) * np.linalg.norm(exact["states"], axis=1)
            cosine, r = (
                np.mean((states * exact["states"]).sum(axis=1) / lengths),
                np.corrcoef(bits, exact["bits"])[0, 1],
            )
            rows.append(
                (f"torch, {precision}", f"{pieces / theirs:.0f}", f"{theirs / ours:.2f}×", f"{cosine:.4f}", f"{r:.3f}")
            )
    print(f"{len(texts)} texts, {pieces:,} pieces\n")
    print(markdown(("Program", "Pieces a CPU second", "Loquela is faster", "Cosine of states", "r of surprisal"), rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", default=sys.executable, metavar="PYTHON")
    parser.add_argument("--people", type=int, default=25, help="of four texts each")
    parser.add_argument("--precisions", nargs="+", default=["float32", "bfloat16"])
    asked = parser.parse_args()
    main(asked.peer, asked.people, asked.precisions)
