"""The tokens of a chat, as SmolLM2 counts them: each digit is one. Usage: tokens.py MESSAGES"""

import json
import sys

from tokenizers import Tokenizer

turns = (f"<|im_start|>{m['role']}\n{m['content']}<|im_end|>\n" for m in json.loads(sys.argv[1]))
tokenizer = Tokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct").compile()
print(len(tokenizer.encode("".join(turns) + "<|im_start|>assistant\n")))
