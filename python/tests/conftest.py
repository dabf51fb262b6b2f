"""Each test that takes `lib` runs for every array library and device present; the others are skipped, visibly."""

import pytest
from libraries import LIBRARIES, load, need_gpu


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda":
        need_gpu()
    return request.param


@pytest.fixture(params=LIBRARIES)
def lib(request):
    return load(request.param)


@pytest.fixture(params=[name for name in LIBRARIES if name != "jax-cpu" and name != "jax-cuda"])
def mutable_lib(request):
    return load(request.param)


@pytest.fixture(params=["cupy-cuda", "torch-cuda"])
def streaming_lib(request):
    return load(request.param)
