"""Jobs in other styles than those of jobs.py, each with one known trouble. usage: styles.py NAME [SECONDS]"""
import http.server, multiprocessing, os, pickle, queue, sys, threading, time, urllib.request
import numpy as np

name, seconds = sys.argv[1], float((sys.argv[2:] or [14])[0])


def tokenize(seed):
    words = [str(n * seed) for n in range(900_000)]
    return np.array([hash(word) % 32000 for word in words[:8192]])


def score(predictions):
    return sum(1 for _ in range(40) for value in predictions if value * value > 0.5)


class SlowLogger(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        time.sleep(0.15)
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_):
        pass


def make_model():
    import torch
    layers = [torch.nn.Linear(4096, 4096) for _ in range(16)]
    model = torch.nn.Sequential(torch.nn.Embedding(32000, 4096), *layers).cuda().bfloat16()
    optimizer = torch.optim.SGD(model.parameters(), 1e-4)

    def train(ids):
        output = model(torch.as_tensor(ids).cuda())
        loss = output.float().square().mean()
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        loss.item()
        return output.detach()

    return model, train


def pool():
    with multiprocessing.Pool(2) as workers:
        _, train = make_model()
        for ids in workers.imap(tokenize, range(1, 5000)):
            yield train(ids)


def threads():
    batches = queue.Queue(8)

    def download():
        while True:
            time.sleep(0.8)  # stands for a request to an object store
            batches.put(np.random.randint(0, 32000, 8192))

    _, train = make_model()
    for _ in range(3):
        threading.Thread(target=download, daemon=True).start()
    while True:
        yield train(batches.get())


def logger():
    import torch
    server = http.server.HTTPServer(("127.0.0.1", 0), SlowLogger)
    multiprocessing.Process(target=server.serve_forever, daemon=True).start()
    data = torch.utils.data.TensorDataset(torch.randint(0, 32000, (10**7,)))
    batches = iter(torch.utils.data.DataLoader(data, 8192, num_workers=4))
    _, train = make_model()
    for (ids,) in batches:
        yield train(ids)
        urllib.request.urlopen(f"http://127.0.0.1:{server.server_port}", b"{}", timeout=5)


def metrics():
    _, train = make_model()
    while True:
        predictions = train(np.random.randint(0, 32000, 8192))[:16].flatten().tolist()
        yield score(predictions)


def offload():
    _, train = make_model()
    while True:
        output = train(np.random.randint(0, 32000, 8192))
        yield [output.cpu() for _ in range(4)]


def snapshots():
    _, train = make_model()
    replay, last = np.random.bytes(2**29), time.time()
    while True:
        yield train(np.random.randint(0, 32000, 8192))
        if time.time() - last > 3:
            with open("/tmp/styles-snapshot", "wb") as file:
                for _ in range(4):
                    pickle.dump(replay, file), os.fsync(file.fileno())
            last = time.time()


def tiny():
    import torch
    model, x = torch.nn.Sequential(*[torch.nn.Linear(8, 8) for _ in range(200)]).cuda(), torch.rand(4, 8, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.no_grad():
        model(x)
        with torch.cuda.graph(graph):
            model(x)
    while True:
        for _ in range(100):
            graph.replay()
        yield torch.cuda.synchronize()


def jax_metrics():
    import jax
    weights = jax.numpy.ones((2048, 2048), "bfloat16")
    forward = jax.jit(lambda x: jax.lax.fori_loop(0, 2000, lambda _, y: y @ weights / 2048, x))
    while True:
        predictions = forward(weights)[:32].ravel().tolist()
        yield score(predictions)


steps = globals()[name.replace("-", "_")]()
next(steps)
start = time.time()
while time.time() - start < seconds:
    next(steps)
