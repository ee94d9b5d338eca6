"""Downloads IBM's Granite 4.0 350M, which can call tools, and writes it as an 8-bit GGUF file.

llama.cpp's own converter takes any model, but needs PyTorch. This one needs only NumPy.
Usage: fetch_model.py FILE
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import snapshot_download

REPOSITORY = "ibm-granite/granite-4.0-350m"
Q8 = gguf.GGMLQuantizationType.Q8_0


def read_weights(file):
    """The tensors of a safetensors file of bfloat16, which is the upper half of a float32."""
    data = np.memmap(file, np.uint8, "r")
    start = 8 + int(data[:8].view("<u8")[0])
    for name, place in json.loads(data[8:start].tobytes()).items():
        if name != "__metadata__":
            assert place["dtype"] == "BF16", f"{name} is {place['dtype']}"
            halves = data[start:][slice(*place["data_offsets"])].view("<u2")
            yield name, (halves.astype(np.uint32) << 16).view(np.float32).reshape(place["shape"])


def interleave(weight, heads):
    """llama.cpp rotates neighbouring rows of a head together, and Transformers its two halves."""
    halves = weight.reshape(heads, 2, -1, weight.shape[1])
    return halves.transpose(0, 2, 1, 3).reshape(weight.shape)


def as_llama(weights, config):
    """With attention in every layer and no experts, this Granite is laid out as Llama is."""
    for name, weight in weights:
        layer, _, rest = name.partition("shared_mlp.")
        if rest == "input_linear.weight":
            gate, up = np.split(weight, 2)
            yield f"{layer}mlp.gate_proj.weight", gate
            yield f"{layer}mlp.up_proj.weight", up
        elif rest == "output_linear.weight":
            yield f"{layer}mlp.down_proj.weight", weight
        elif "q_proj" in name:
            yield name, interleave(weight, config["num_attention_heads"])
        elif "k_proj" in name:
            yield name, interleave(weight, config["num_key_value_heads"])
        else:
            yield name, weight


def add_shape(writer, config):
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["shared_intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_attention_scale(config["attention_multiplier"])
    writer.add_embedding_scale(config["embedding_multiplier"])
    writer.add_residual_scale(config["residual_multiplier"])
    writer.add_logit_scale(config["logits_scaling"])


def add_tokenizer(writer, folder):
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    kind = gguf.TokenType
    tokens = {at: (text, kind.NORMAL) for text, at in tokenizer["model"]["vocab"].items()}
    for one in tokenizer["added_tokens"]:
        tokens[one["id"]] = (one["content"], kind.CONTROL if one["special"] else kind.USER_DEFINED)
    writer.add_tokenizer_model("gpt2")
    # llama.cpp names a way of splitting words after the first model that used it.
    writer.add_tokenizer_pre("dbrx")
    writer.add_token_list([tokens[at][0] for at in range(len(tokens))])
    writer.add_token_types([tokens[at][1] for at in range(len(tokens))])
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)


def main(target):
    wanted = ["config.json", "tokenizer*.json", "chat_template.jinja", "model.safetensors"]
    folder = Path(snapshot_download(REPOSITORY, allow_patterns=wanted))
    config = json.loads((folder / "config.json").read_bytes())
    unfinished = target.with_suffix(".part")
    writer = gguf.GGUFWriter(unfinished, "granite")
    add_shape(writer, config)
    add_tokenizer(writer, folder)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.GRANITE, config["num_hidden_layers"])
    for name, weight in as_llama(read_weights(folder / "model.safetensors"), config):
        name = names.get_name(name, try_suffixes=[".weight"])
        if weight.ndim == 1:
            writer.add_tensor(name, weight)
        else:
            writer.add_tensor(name, gguf.quantize(weight, Q8), raw_dtype=Q8)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    unfinished.rename(target)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
