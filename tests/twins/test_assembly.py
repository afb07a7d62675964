"""A twin rounds as its original does, whatever the assembler was told."""

import subprocess
from pathlib import Path

import pytest
from machine_code import arithmetic_in

HALVES = Path(__file__).with_name("halves.cu")
FORMS = {
    "cubin": ["-arch=sm_90", "-cubin", "-lineinfo"],
    "fatbin": ["-arch=sm_90", "-fatbin"],
    "fatbin of PTX": ["-arch=compute_90", "-fatbin"],
}
UNFUSED = {"HMUL2": 1, "HADD2": 1}


@pytest.fixture
def twin_of(cli, toolkit, tmp_path):
    """Gives the twin's arithmetic, assembled with no options, as the driver does it."""

    def run(image):
        cli("instrument", image, "-o", tmp_path / "twin.ptx")
        command = [toolkit("ptxas"), "-arch=sm_90", "twin.ptx", "-o", "twin"]
        subprocess.run(command, cwd=tmp_path, check=True)
        return arithmetic_in((tmp_path / "twin").read_bytes())

    return run


def as_from_cuda_12(image):
    """Its cubins do not note their options."""
    whole = image.read_bytes()
    assert b".note.nv.tkinfo" in whole
    image.write_bytes(whole.replace(b".note.nv.tkinfo", b".note.nv.hidden"))
    return image


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize(
    ("option", "arithmetic"),
    [("-Xptxas=-O3", {}), ("-fmad=false", UNFUSED), ("-Xptxas=--fmad=false", UNFUSED)],
)
def test_a_twin_is_fused_only_if_its_original_was(nvcc, twin_of, form, option, arithmetic):
    assert arithmetic_in(nvcc(HALVES, *FORMS["cubin"], option).read_bytes()) == arithmetic
    assert twin_of(nvcc(HALVES, *form, option)) == arithmetic


@pytest.mark.parametrize(
    ("form", "option"),
    [
        ("cubin", "-Xptxas=-O0"),
        ("fatbin", "-Ofc=max"),
        ("fatbin of PTX", "-Xptxas=-O2"),
        ("fatbin of PTX", "-Xptxas=--opt-level=1"),
    ],
)
def test_less_optimised_code_gets_no_twin(cli, nvcc, form, option):
    refusal = cli("instrument", nvcc(HALVES, *FORMS[form], option), status=1).stderr
    assert "with less optimisation" in refusal


def test_a_cubin_for_a_debugger_gets_no_twin_although_its_ptx_is_plain(cli, nvcc):
    image = as_from_cuda_12(nvcc(HALVES, "-arch=sm_90", "-cubin", "-Xptxas=-g"))
    assert "for a debugger" in cli("instrument", image, status=1).stderr


def test_an_older_fatbin_tells_by_the_options_beside_its_ptx(nvcc, twin_of):
    image = nvcc(HALVES, *FORMS["fatbin"], "--compress-mode=none", "-fmad=false")
    assert twin_of(as_from_cuda_12(image)) == UNFUSED


def test_an_older_cubin_tells_by_what_its_compiler_left_to_fuse(nvcc, twin_of):
    assert twin_of(as_from_cuda_12(nvcc(HALVES, *FORMS["cubin"], "-DWITH_FLOATS"))) == {"FADD": 1}


@pytest.mark.parametrize("options", [[], ["-DWITH_FLOATS", "-fmad=false"]])
def test_an_older_cubin_that_does_not_tell_gets_no_twin(cli, nvcc, options):
    image = as_from_cuda_12(nvcc(HALVES, *FORMS["cubin"], *options))
    assert "does not say whether" in cli("instrument", image, status=1).stderr
