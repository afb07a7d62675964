"""Trains GPT-2 on random tokens, and leaks. docs/ledger.md finds the leak."""

import torch
from transformers import GPT2Config, GPT2LMHeadModel

model = GPT2LMHeadModel(GPT2Config()).cuda()
optimizer = torch.optim.AdamW(model.parameters())
guesses = []
for _ in range(200):
    tokens = torch.randint(50_000, (2, 128), device="cuda")
    output = model(tokens, labels=tokens)
    output.loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    guesses.append(output.logits.detach()[0, -1])
print(f"PyTorch has reserved {torch.cuda.memory_reserved() >> 20} MiB")
