import pytest

from sparselift._dask import PRIVATE


@pytest.fixture(scope="module")
def torch():
    """On one thread, since more only wait for each other on tensors this small."""
    torch = pytest.importorskip("torch")
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield torch
    torch.set_num_threads(threads)


@pytest.fixture
def cpu_as_gpu(torch, monkeypatch):
    """Make ``device="cuda"`` run its own code, on tensors in the CPU's memory."""
    monkeypatch.setattr("sparselift._lift.tensors.find_gpu", lambda _: torch.device("cpu"))


@pytest.fixture(scope="module")
def client():
    """Two workers in this process. The tests of lost workers start real ones."""
    distributed = pytest.importorskip("distributed")
    options = {"threads_per_worker": 1, "processes": False, "set_as_default": False}
    with distributed.Client(n_workers=2, **options, **PRIVATE) as client:
        yield client


@pytest.fixture(params=["cpu", "tensors", "dask"])
def place(request):
    """The arguments that send a lift to each place where it can run."""
    if request.param == "tensors":
        request.getfixturevalue("cpu_as_gpu")
        return {"device": "cuda"}
    return {"client": request.getfixturevalue("client")} if request.param == "dask" else {}
