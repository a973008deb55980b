"""Save a model of Llama 3.2 1B's shape with random weights, for timing where none can be fetched.

python -m benchmarks.random_model FOLDER [--tokeniser NAME]
"""

import argparse

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, LlamaConfig


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--tokeniser", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    arguments = parser.parse_args()
    tokeniser = AutoTokenizer.from_pretrained(arguments.tokeniser)
    config = LlamaConfig(
        hidden_size=2048,
        intermediate_size=8192,
        num_hidden_layers=16,
        num_attention_heads=32,
        num_key_value_heads=8,
        max_position_embeddings=8192,
        vocab_size=len(tokeniser),
        bos_token_id=tokeniser.bos_token_id,
        eos_token_id=tokeniser.eos_token_id,
        tie_word_embeddings=False,  # Tied random weights only repeat the last token.
    )
    torch.manual_seed(0)
    with torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu"):
        network = AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)
    network.save_pretrained(arguments.folder)
    tokeniser.save_pretrained(arguments.folder)
    print(f"Saved {network.num_parameters() / 1e9:.2f} billion weights in {arguments.folder}")


if __name__ == "__main__":
    main()
