"""Jobs under Transformers, Lightning and JAX, and other host work. usage: frameworks.py NAME [SECONDS]"""
import multiprocessing, subprocess, sys, time, numpy as np
name, seconds = sys.argv[1], float((sys.argv[2:] or [14])[0])

def augment(i):
    image = np.random.rand(600, 600)
    return np.sort(image, axis=None)[:1024].astype("float32")

def hf():
    import torch
    from transformers import LlamaConfig, LlamaForCausalLM, Trainer, TrainingArguments
    class Texts(torch.utils.data.Dataset):
        def __len__(self): return 10**6
        def __getitem__(self, i):
            words = [str(n * i) for n in range(150_000)]
            ids = torch.tensor([hash(w) % 32000 for w in words[:1024]])
            return {"input_ids": ids, "labels": ids}
    with torch.device("cuda"):
        model = LlamaForCausalLM(LlamaConfig(hidden_size=1024, intermediate_size=4096, num_hidden_layers=8, num_attention_heads=16, vocab_size=32000))
    args = TrainingArguments("/tmp/hf", per_device_train_batch_size=16, max_steps=30, bf16=True, report_to=[], save_strategy="no", disable_tqdm=True)
    Trainer(model, args, train_dataset=Texts()).train()

def light():
    import torch, lightning
    class Data(torch.utils.data.Dataset):
        def __len__(self): return 10**6
        def __getitem__(self, i): return augment(i)
    class Net(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.net = torch.nn.Sequential(torch.nn.Linear(1024, 8192), *[torch.nn.Linear(8192, 8192) for _ in range(12)])
        def training_step(self, x): return self.net(x.repeat(16, 1)).square().mean()
        def configure_optimizers(self): return torch.optim.SGD(self.parameters(), 1e-4)
    lightning.Trainer(max_time={"seconds": seconds}, logger=False, enable_checkpointing=False, enable_progress_bar=False, precision="bf16-mixed").fit(Net(), torch.utils.data.DataLoader(Data(), 128, num_workers=3))

def loop(step):
    step(); start = time.time()
    while time.time() - start < seconds: step()

def jax_step():
    import jax
    w = jax.numpy.ones((4096, 4096), "bfloat16")
    f = jax.jit(lambda x: jax.lax.fori_loop(0, 200, lambda _, y: y @ w / 4096, w + x[0].astype("bfloat16")).sum())
    return lambda x: float(f(x))

def batch(i): return sum(augment(i) for _ in range(120))

def jax_pool():
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        train, batches = jax_step(), pool.imap(batch, range(3000))
        loop(lambda: train(next(batches)))

def jax_fed():
    train, x = jax_step(), np.ones(4, "float32")
    loop(lambda: train(x))

def matmul():
    import torch
    a = torch.rand(8192, 8192, device="cuda").bfloat16()
    return lambda: sum((a @ a)[0, 0] for _ in range(40)).item()

def blas():
    train, m = matmul(), np.random.rand(3000, 3000)
    def step():
        train()
        m @ m @ m
    loop(step)

def shell():
    train = matmul()
    def step():
        train()
        subprocess.run("head -c 8000000 /dev/urandom | gzip > /dev/null", shell=True)
    loop(step)

def rnn():
    import torch
    cell, x = torch.nn.GRUCell(64, 64).cuda(), torch.rand(200, 8, 64, device="cuda")
    def step():
        h = torch.zeros(8, 64, device="cuda")
        for t in range(200): h = cell(x[t], h)
        h.sum().backward()
    loop(step)

if __name__ == "__main__": globals()[name]()
