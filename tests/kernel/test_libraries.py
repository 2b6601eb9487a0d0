"""The libraries in each sandbox, within the smallest memory limit; and the user's own additions."""

import zipfile

import pytest
from kernels import started
from scripted import block

from codeact.core.errors import InputError, SandboxError
from codeact.kernel.launchers.choose import find_launcher
from codeact.kernel.launchers.docker import Docker
from codeact.kernel.launchers.packages import LIBRARIES, requirements

WORK = """
    import duckdb, openpyxl, scipy.stats, seaborn as sns, statsmodels.formula.api as smf
    from sklearn.ensemble import RandomForestRegressor
    from sklearn.model_selection import cross_val_predict
    t = df.assign(y=df.n * 2, name=['咖啡', 'กาแฟ', 'कॉफ़ी'])
    forest = RandomForestRegressor(4, n_jobs=-1)
    setting = "current_setting('autoinstall_known_extensions')"
    print(
        duckdb.sql(f'select sum(y), {setting} from t').fetchall(),
        round(smf.ols('y ~ n', t).fit().params['n']),
        round(scipy.stats.pearsonr(t.n, t.y).statistic),
        len(cross_val_predict(forest, t[['n']], t.y, cv=3, n_jobs=-1)),
    )
    t.to_excel('t.xlsx')
    sns.set_theme()
    sns.catplot(t, x='name', y='y', kind='bar')
"""
WORKBOOKS = """
    df.style.highlight_max().to_excel('s.xlsx', engine='xlsxwriter')
    sums = [pd.read_excel('s.xlsx', engine=name).n.sum() for name in ('openpyxl', 'calamine')]
    print('<table' in df.style.to_html(), sums)
"""


def test_each_library_works(sandbox, sales):
    with started(sandbox, sales) as run:
        result = run(WORK)
        assert result.output.startswith("[(12, False)] 2 1 3\n") and "killed" not in result.output
        assert (result.error, result.threads) == (None, 0)
        assert [*result.files] == ["figure-1.png", "t.xlsx"]
        assert '"missing":""' in result.printed[-1][1]
        assert "tables['sales']" in run("duckdb.sql('from sales')").error
        assert run(WORKBOOKS).output == "True [6, 6]"
        versions = f"""
            import importlib.metadata
            for name, module in {sorted(LIBRARIES.items())}:
                importlib.import_module(module)
                print(f"{{name}}=={{importlib.metadata.version(name)}}")
        """
        assert run(versions).output.split() == requirements().split()


@pytest.fixture
def wheels(tmp_path, monkeypatch):
    """In the place of the package index."""
    for name, needs in (("brew", "beans"), ("beans", "numpy"), ("stale", "pandas<2")):
        info = f"{name}-1.0.dist-info"
        with zipfile.ZipFile(tmp_path / f"{name}-1.0-py3-none-any.whl", "w") as wheel:
            wheel.writestr(f"{name}.py", "CUPS = 2")
            about = f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\nRequires-Dist: {needs}\n"
            wheel.writestr(f"{info}/METADATA", about)
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
            wheel.writestr(f"{info}/RECORD", "")
    monkeypatch.setenv("CODEACT_WHEELS", str(tmp_path))


def test_a_package_is_installed_once_with_what_it_needs(sandbox, wheels, ask, model):
    model.says(block("import brew, beans\nfinal_answer(len(df) * beans.CUPS)"))
    assert ask(sandbox=sandbox, packages=["brew>=1"]).value == 8
    assert "brew>=1" in model.requests[0]["messages"][0]["content"]
    notices = []
    find_launcher(sandbox, print, packages=["brew>=1"]).prepare(notices.append)
    assert not any("happens once" in notice.text for notice in notices)


def test_a_package_may_not_replace_a_library(wheels):
    with pytest.raises(SandboxError, match=r"stale could not be installed \(Cannot install"):
        find_launcher("none", print, packages=["stale"]).prepare(print)


@pytest.mark.parametrize(
    "name", ["-e .", "--pre", "./brew", "brew.whl", "brew @ file:///brew", "a\n-r b", "a b", ""]
)
def test_a_package_is_a_name_and_nothing_else(name):
    with pytest.raises(InputError, match="--package takes a name"):
        find_launcher("bubblewrap", print, packages=[name])


@pytest.mark.docker
def test_an_image_that_docker_cannot_use_says_why(require):
    require("docker")
    with pytest.raises(InputError, match="--image needs Docker"):
        find_launcher("bubblewrap", print, image="mine")
    with pytest.raises(InputError, match="image's name"):
        find_launcher("auto", print, image="../containers")
    with pytest.raises(SandboxError, match="docker pull codeact-absent"):
        find_launcher("auto", print, image="codeact-absent")
    bare = Docker().image._base
    with pytest.raises(SandboxError, match=r"it has no ipykernel.*It needs"):
        find_launcher("auto", print, image=bare).prepare(print)
