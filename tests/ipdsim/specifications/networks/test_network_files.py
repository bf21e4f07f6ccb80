"""Files as people save them. Links are written "a-b c-d", and weighted ones "a-b=2"."""

import gzip
import re

import networkx as nx
import pytest

import ipdsim
from ipdsim.core.errors import InputError
from ipdsim.specifications.networks import readers
from ipdsim.specifications.networks.parse import parse_network

KITE = "1-2 2-3 1-3 3-10"
GRAPHML = """<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="w" for="edge" attr.name="calls" attr.type="double"><default>7</default></key>
<graph edgedefault="undirected"><node id="a"/><node id="b"/><node id="c"/>
<edge source="a" target="b" %s/><edge source="b" target="c"><data key="w">2</data></edge>
</graph></graphml>"""
GEXF = """<?xml version="1.0"?><gexf xmlns="http://www.gexf.net/1.2draft" version="1.2"><graph>
<nodes><node id="a"/><node id="b"/><node id="c"/></nodes><edges>
<edge id="0" source="a" target="b" %s/><edge id="1" source="b" target="c" weight="2"/>
</edges></graph></gexf>"""
MATRIX_MARKET = "%%MatrixMarket matrix coordinate "
WEIGHED = MATRIX_MARKET + "real symmetric\n2 2 1\n"
SIDES = "format=matrix,bipartite=yes"


@pytest.fixture
def read(tmp_path):
    def read(text, settings=""):
        (tmp_path / "links").write_bytes(text.encode())
        return parse_network(f"links:{settings}" if settings else "links", tmp_path)

    return read


def links_of(graph):
    names = [re.sub("[ ']", "", str(node)) for node in graph.nodes]
    weights = [""] * graph.link_count if graph.weights is None else graph.weights
    return {
        (frozenset(names[end] for end in link), weight and f"{weight:g}")
        for link, weight in zip(graph.links(None), weights, strict=True)
    }


def written(links):
    parts = (link.partition("=") for link in links.split())
    return {(frozenset(ends.split("-")), weight) for ends, _, weight in parts}


@pytest.mark.parametrize(
    ("text", "links"),
    [
        ("1 2\n2 3\n1 3\n3 10\n", KITE),
        ("\ufeff# a comment\r\n\r\n3\t10\r\n 2\t1 \r\n1\t2\r\n3\t2\r\n1\t3", KITE),
        ("1 2 {}\n2 3 {'weight': 2, 'a': 1}\n1 3 {}\n3 10 {}\n", KITE),
        ("1;2;0,5\n2;3;1\n;;\n1;3;2\n3;10;1\n", KITE),
        ("My network\n\nperson,friend\n1,2\n2.0,3\n1,3\n3,10\n", KITE),
        ("A small network\n1 2 # first\n2 3\n# more\n#to come\n1 3\n3 10\n", KITE),
        ("Who knows whom, 2024\n,Type,Target,SOURCE\n0,x,1,2\n1,x,2,3\n2,x,1,3\n3,x,3,10\n", KITE),
        ("1,2\n\uff12,3\n1,3e+00\n3,1e+01\n", KITE),
        ("from,to\n1,2\n2,3\nfrom,to\n1,3\n3,10\n", KITE),
        ("# Nodes: 4\n# FromNodeId\tToNodeId\n1\t2\n2\t3\n1\t3\n3\t10\n", KITE),
        ("# time source target\n5 1 2\n5 2 3\n6 1 3\n7 3 10\n", KITE),
        ('"from" "to"\n"1" 1 2\n"2" 2 3\n"3" 1 3\n"5" 3 10\n', KITE),
        ('"V1" "V2"\n"1" 1 2\n"2" 2 3\n"3" 1 3\n"4" 3 10\n', KITE),
        (",u,v\n0,1,2\n1,2,3\n2,1,3\n3,3,10\n", KITE),
        (",0,1\n0,1,2\n1,2,3\n2,1,3\n3,3,10\n", KITE),
        ("u,v,weight\n1,2,0\n2,3,-1\n1,3,\n3,10,lots\n", KITE),
        ("% sym signed\n% 4 4 4\n1 2 -1 99\n2 3 1 98\n1 3 1\n3 10 1 97\n", KITE),
        ("% bip unweighted\n1 1\n2 1\n", "(1,1)-(2,1) (1,2)-(2,1)"),
        ('Ann Lee,"Bo, Jr"\n"Bo, Jr",Cy\nAnn Lee,Cy\n', "AnnLee-Bo,Jr Bo,Jr-Cy AnnLee-Cy"),
        ("a b 3\nb c 1.5\n", "a-b b-c"),
        ("% bip\n1 1\n1 2\n", "(1,1)-(2,1) (1,1)-(2,2)"),
        ("from,to,data\na,b,{'n': 1}\nb,c,{}\n", "a-b b-c"),
        ("from,to\nAnn,Bo\nCy,Di\n\nEd,Flo\n", "Ann-Bo Cy-Di Ed-Flo"),
        ("*Vertices 2\n*Edges\n1 2 n/a\n", "1-2"),
        (
            'graph [ node [ id 0 label "graph [" ] node [ id 1 label "b" ]'
            " edge [ source 0 target 1 ] ]",
            "graph[-b",
        ),
        ("# made today, by me\nsource,target\n#x,a\n# a,b\na,#y\n", "#x-a a-#y"),
        ("source,target\n#x,#y\n#y,#z\n", "#x-#y #y-#z"),
        ("a,#b\n#b,c\n", "a-#b #b-c"),
        ("from,to\nFlat # 1,a\na,Flat # 2\n", "Flat#1-a a-Flat#2"),
        ("(0, 0) (0, 1) {}\n(0, 1) (1, 1) {}\n", "(0,0)-(0,1) (0,1)-(1,1)"),
        ("#x.py\n# GMT today\n# \n#a b c\nb c\nc\n", "#a-b #a-c b-c"),
        ('*Vertices 3\n1 "A a"\n2 "b"\n3 "c"\n*Arcs\n*Edges\n1 2\n3 2 4 c Red\n', "Aa-b b-c"),
        ('% x\n*vertices 3\n1 "a"\n2 "a"\n3 "c"\n*Edges\n1 2\n1 3\n', "1-2 1-3"),
        ("0 1\n1 2\n", "0-1 1-2"),
        ("0 1\n0 2\n", "0-1 0-2"),
        ("n1 n2\nn2 n3\nn4 n5\n", "n1-n2 n2-n3 n4-n5"),
        ("from,to\nAnn,Bo\nCy,Di\n", "Ann-Bo Cy-Di"),
        ("0,1,{}\n2,3,{}\n", "0-1 2-3"),
        ("source,target\nRoom 1,5\nRoom 2,5\n", "Room1-5 Room2-5"),
        (
            'Creator "x"\ngraph\n[ node [ id 1 ] node [ id 2 ] edge [ source 1 target 2 ]\n'
            "edge [ source 2 target 1 ] ]",
            "1-2",
        ),
        (MATRIX_MARKET + "pattern symmetric\n% made, by me\n3 3 2\n2 1\n3 2", "1-2 2-3"),
        (MATRIX_MARKET + "real general\n1 2 2\n1 1 0.5\n1 2 0\n", "(1,1)-(2,1)"),
    ],
)
def test_a_file_is_read_as_it_is(read, text, links):
    assert links_of(read(text)) == written(links)


@pytest.mark.parametrize(
    ("text", "advice", "links"),
    [
        ("id,u,v\n1,5,6\n2,6,7\n", "source=NAME,target=NAME|source=u,target=v", "5-6 6-7"),
        ("9 1 2\n9 2 3\n", "by number from 1|source=2,target=3", "1-2 2-3"),
        ("from to\n1 5 6\n2 6 7\n", "skip=1,source=2,target=3", "5-6 6-7"),
        ("from,to,to\n1,2,3\n2,4,5\n", "source=1|source=1,target=3", "1-3 2-5"),
        ("from;to;n\n1;a;b;1\n2;b;c;\n", "skip=1,source=2,target=3", "a-b b-c"),
        ("a b 3\nb c 1\n", "by number from 1|source=1,target=2", "a-b b-c"),
        ("1 5 6.0\n2 6 7.0\n", "by number from 1|source=2,target=3", "5-6 6-7"),
        ('"from","to"\n"1","2",5\n"1","3",5\n', "skip=LINES|skip=1,source=1,target=2", "1-2 1-3"),
        ("u,v\na,b\nu,v\nb,c\n", "header=yes", "a-b b-c"),
        ("# made by me\n0,1\n5,6\n6,7\n", "header=yes", "5-6 6-7"),
        ("from,to\na,b\n#to do,later\nb,c\n", "comments=yes", "a-b b-c"),
        ("0 1 1\n1 0 0\n1 0 0\n", "format=matrix", "0-1 0-2"),
        (",a,b\na,0,1\nb,1,0\n", "format=matrix", "a-b"),
        ("0 1 2\n1 2\n2 3\n", "format=adjlist", "0-1 0-2 1-2 2-3"),
        ("a: b c d\nb: c\nc: a b d\n", "format=adjlist", "a-b a-c a-d b-c c-d"),
        ("3 2\n0 1\n1 2\n", "header=yes", "0-1 1-2"),
        ("3 2\n0 1\n1 2\n", "header=no", "3-2 0-1 1-2"),
        ("0,1\n1,2\n0,2\n", "header=yes", "1-2 0-2"),
        ("0\t1\n1\t2\n", "header=no", "0-1 1-2"),
        ("0 1\n1 2\n1 3\n", "header=yes", "1-2 1-3"),
        ("0 1\n1 2\n1 3\n", "header=no", "0-1 1-2 1-3"),
        ("Our ties\n\n0,1\n1,2\n0,2\n", "header=yes", "1-2 0-2"),
        ("My network\nAnn Bo\nBo Cy\n", "skip=LINES|skip=1", "Ann-Bo Bo-Cy"),
        ("Ann Bo\nBo Cy\nDi Ed\n", "names=exact", "Ann-Bo Bo-Cy Di-Ed"),
        ("0 1\n5 6\n6 7\n", "header=yes", "5-6 6-7"),
        ("0 1 2\n5 6 0.5\n6 7 1.5\n", "header=yes|header=yes,source=1,target=2", "5-6 6-7"),
        ("from\tto\n1\t5\t6\n2\t6\t7\n", "skip=1,source=2,target=3", "5-6 6-7"),
        ("from;to;n\n1;5;6;1\n2;6;7;1\n", "skip=1,source=2,target=3", "5-6 6-7"),
        ("0,5,6.0\n1,6,7.0\n", "by number|source=2,target=3", "5-6 6-7"),
        ("a\tb\nb c\na\tc\n", "separator=space", "a-b b-c a-c"),
        ("a b 0,5\nb c 1,5\n", "separator=space", "a-b b-c"),
        ("a 1,5\nb 2,5\n", "separator=comma", "a1-5 b2-5"),
        ("Ties, 2024\nwho,whom\na,b\nb,c\n", "skip=LINES|skip=1,header=yes", "a-b b-c"),
        ("from,to\nShell,Total\n", "names=exact", "Shell-Total"),
        ("3\n0 1\n1 2\n", "skip=LINES|skip=1", "0-1 1-2"),
        ("person,friend\nann,bo\ncy,di\n", "header=yes", "ann-bo cy-di"),
        ("ann,bo\ncy,di\n", "header=no", "ann-bo cy-di"),
        ("from a\nfrom to\na to\n", "header=no", "from-a from-to a-to"),
        ("from to\nfrom a\na to\n", "header=no", "from-a from-to a-to"),
        ("from,to\n1,2\n#2,3\n1,3\n", "comments=yes", "1-2 1-3"),
        ("#x a\na b\nb c\n", "comments=no", "#x-a a-b b-c"),
        ("a b # first\nb c\nc a\n", "comments=yes", "a-b b-c a-c"),
        ("a,b # first\nb,c\nc,a\n", "comments=yes", "a-b b-c a-c"),
        ("from,to\nNA,EU\nEU,AS\n", "names=exact", "NA-EU EU-AS"),
        ("ann,bo\nBo,ann\n", "names=exact", "ann-bo Bo-ann"),
        ("1,7\n1,007\n", "names=exact", "7-1 1-007"),
        ("1,2\n2,3\n3,hub\n", "names=exact", "1-2 2-3 3-hub"),
        ("1 2 0,5\n2 3 0,5\n", "separator=space", "1-2 2-3"),
        ("Source,Target,Type\n1,2,Directed\n2,1,Directed\n", "directions=drop", "1-2"),
        ("*Vertices 3\n*Edges\n1 2\n*Arcs\n2 3\n", "directions=drop", "1-2 2-3"),
        (GRAPHML % 'directed="true"', "directions=drop", "a-b b-c"),
        (GEXF % 'type="directed"', "directions=drop", "a-b b-c"),
        (MATRIX_MARKET + "pattern general\n2 2 1\n1 2\n", "directions=drop", "1-2"),
        (MATRIX_MARKET + "pattern general\n2 2 1\n1 2\n", "bipartite=yes", "(1,1)-(2,2)"),
    ],
)
def test_a_refusal_names_the_setting_that_reads_the_file(read, text, advice, links):
    with pytest.raises(InputError) as refusal:
        read(text)
    assert advice.split("|")[0] in str(refusal.value)
    assert links_of(read(text, advice.split("|")[-1])) == written(links)


@pytest.mark.parametrize(
    ("text", "settings", "advice", "links"),
    [
        ("from,to,n\na,b,1\nb,a,4\n", "weight=n", "repeats=sum", "a-b=5"),
        ("from,to,n\na,b,1\na,b,1\n", "weight=n", "repeats=mean", "a-b=1"),
        ("from;to;n\na;b;1,500\n", "weight=n", "decimal=comma", "a-b=1.5"),
        ("0 1 0\n0 0 1\n0 0 0\n", "format=matrix", "directions=drop", "0-1 1-2"),
        ("1 0 0\n0 0 1\n", "format=matrix", "bipartite=yes", "(1,0)-(2,0) (1,1)-(2,2)"),
        (",x,y\na,1,0\nb,0,1\n", "format=matrix", "bipartite=yes", "(1,a)-(2,x) (1,b)-(2,y)"),
        ("node,others\na,b,c\n", "format=adjlist", "header=yes", "a-b a-c"),
        (",a,Sum\na,0,1\nSum,1,0\n", "format=matrix", "names=exact", "a-Sum"),
        ("from\tto\tn\na\tb\t1.500\n", "weight=n", "decimal=comma", "a-b=1500"),
        ("from,to,n,m\na,b,1,500\nb,c,9,\n", "weight=n", "separator=comma", "a-b=1 b-c=9"),
        ("a b 3.200\nb c 900\n", "weight=3", "decimal=comma", "a-b=3200 b-c=900"),
        ("Pupil,Friend 1,Friend 2\na,b,c\nb,c\n", "format=adjlist", "header=yes", "a-b a-c b-c"),
        ("0,1,2\n0,1,1\n1,0,0\n1,0,0\n", "format=matrix", "header=yes", "0-1 0-2"),
        ("0 1 2 3\n1 0 0 0\n2 0 0 0\n3 0 0 0\n", "format=matrix", "header=no", "0-1 0-2 0-3"),
        ("#a b\nb c\n", "format=adjlist", "comments=no", "#a-b b-c"),
        ("0,1,2\n5,6,1\n6,7,1\n", "source=1,target=2", "header=yes", "5-6 6-7"),
    ],
)
def test_a_refusal_under_settings_names_one_more(read, text, settings, advice, links):
    with pytest.raises(InputError, match=advice):
        read(text, settings)
    assert links_of(read(text, f"{settings},{advice}")) == written(links)


@pytest.mark.parametrize(
    ("text", "settings", "links"),
    [
        ("from,to,Calls\na,b,1200\nb,a,1200\nb,c,0\nc,a,.5\n", "weight=calls", "a-b=1200 a-c=0.5"),
        (
            "0 5 2 3\n5 0 0 0\n2 0 0 0\n3 0 0 0\n",
            "format=matrix,weight=weight",
            "0-1=5 0-2=2 0-3=3",
        ),
        ("a b {'weight': 1.125}\nb c {'weight': 2}\n", "weight=weight", "a-b=1.125 b-c=2"),
        ("% sym posweighted\n1\t2 5\n2\t3 1500\n", "weight=weight", "1-2=5 2-3=1500"),
        (GRAPHML.replace("double", "string") % "", "weight=calls", "a-b=7 b-c=2"),
        ("u,v,note\n1,2\n2,3\n", "header=yes,source=1,target=2", "1-2 2-3"),
        ("1 2 7\n2 3 2\n", "weight=3", "1-2=7 2-3=2"),
        ("1 2 {'n': np.float64(0.5)}\n2 3 {'a': 1, 'n': 2}\n", "weight=n", "1-2=0.5 2-3=2"),
        ("0 2\n2 0\n", "format=matrix,weight=weight", "0-1=2"),
        ("Ties\nwho,b,a,c\na,2,,\nb,,2,3\nc,3\n", "format=matrix,weight=weight", "a-b=2 b-c=3"),
        ('"V1" "V2"\n"1" 0 4\n"2" 4 0\n', "format=matrix,weight=weight", "1-2=4"),
        ("*Vertices 3\n*Edges\n1 2\n2 3 0.5\n", "weight=weight", "1-2=1 2-3=0.5"),
        (GRAPHML % "", "weight=calls", "a-b=7 b-c=2"),
        (GEXF % "", "weight=weight", "a-b=1 b-c=2"),
        ("user,item\n1,1\n2,1\n", "bipartite=yes", "(1,1)-(2,1) (1,2)-(2,1)"),
    ],
)
def test_settings_say_what_is_meant(read, text, settings, links):
    assert links_of(read(text, settings)) == written(links)


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        ("1 2\n2 3\n3\n", "", "line 3 must be a link of two nodes"),
        ("from,to,n\n1,2,1\n3,,1\n", "", "line 3 must be a link of two nodes"),
        ("from,to\na,b\nLee, Ann,b\n", "", "line 3 must be a link .* quotes"),
        ("Ann Lee Bo {}\nBo Cy Wu {}\n", "", "names that hold a separator in quotes"),
        ("1,2\n#REF!,3\n2,3\n", "", "line 2 has '#REF!', which marks a missing node"),
        ("from,to\na,b\nb,NA\n", "", "line 3 has 'NA'"),
        ("from,to\n1.23457E+11,5\n", "", "has rounded"),
        ("1.2346e+05,5\n5,6\n", "", "has rounded"),
        ("from,to\na,b\nSource: a survey, 2024\n", "", "line 3, .* may be a note"),
        ('from,to\na,"b, c"\nb,c\nc,a\n', "", "line 2 .* lists other nodes"),
        ("a: b, c\nb: a, c\nc: a, b\n", "", "lists other nodes"),
        ("[1, 2]\n[2, 3]\n", "header=no", "has two columns"),
        ("Id,Label\n0,Ann\n1,Bo\n", "", "has two columns"),
        ("0 Inf 1\nInf 0 1\n1 1 0\n", "format=matrix", "'Inf', which is not a finite"),
        ("a,b,1,500\nb,c,900\n", "source=1,target=2,weight=3", "line 1 must be a link"),
        ("from to n m\n1 a b 2 3\n", "source=2,target=3,weight=m", "skip=1,source=2"),
        ("*Vertices 2\n*Matrix\n0 1\n1 0\n", "", "Save the links as"),
        ("from;to\n1;1.000\n", "", "may or may not be the node '1'"),
        ("source,weight,since\na,1,x\n", "", "must be different columns"),
        ("1-2\n2-3\n", "", "has two columns"),
        ("a,b\n,1\n1,\n", "format=matrix", "Write 0 for no link"),
        ("Ann Bo\nBo Cy\nThe end\n", "", "line 3, 'The', 'end', may be a note"),
        ("from,to\nAnn,Bo\nBo,Cy\nSaved,2024\n", "", "line 4, .* may be a note"),
        ("from,to\nAnn,Bo\nBo,Cy\n\nGood,bye\n", "", "line 5, .* may be a note"),
        ("from,to,n,note\na,b,1,500,\nb,c,900,\n", "weight=n", "line 2 may hold .* 1,500"),
        ("from,to\na,b\nb,c\n\nnode,age\na,31\n", "", "line 5, .* may be a note"),
        ("*Vertices 2\n*Edges\n1 2 1,500\n", "weight=weight", "got '1,500'"),
        ("*Vertices 2\n*Edges\n1 2 NA\n", "weight=weight", "got 'NA'"),
        ("from to n\nAnn Bo 1\nBo Cy 2\nSaved on Monday\n", "", "line 4, .* may be a note"),
        ("# nothing\n", "", "no link"),
        ("source,target\n", "", "no link"),
        ("from,to,n\na,b,-1\n", "weight=n", "got -1.0 for the link of 'a' and 'b'"),
        ("from,to,n\na,b,1\nb,c,\n", "weight=n", "line 3 holds ''"),
        ("from,to,calls\na,b,1\n", "weight=call", "Did you mean 'calls'"),
        ("1 2\n2 3\n", "source=0,target=1", "counted from 1"),
        ("1 2\n2 3\n", "source=1", "go together"),
        ("1 2\n2 3\n", "wieght=3", "Did you mean 'weight'"),
        ("0 1 1\n1 0\n1 0 0\n", "format=matrix", "equally long"),
        (GEXF % "", "source=a,target=b", "does not apply"),
        (GEXF[:-9], "", "not a readable file in the format gexf"),
        ("*Vertices 2\n*Edges\n1 3\n", "", "names node 3"),
        ("*Vertices 2\n*Edges\n1 b\n", "", "line 3"),
        ("*Vertices 99999999999\n", "", "up to 16,000,000 nodes"),
        (MATRIX_MARKET + "real symmetric\n2 2 1\n2 1 0,5\n", "", "must hold real numbers"),
        (MATRIX_MARKET + "real general\n9 9 99999999999\n", "", "more than the file holds"),
    ],
)
def test_a_damaged_file_is_refused_with_the_cause(read, text, settings, message):
    with pytest.raises(InputError, match=message):
        read(text, settings)


def test_a_matrix_gets_no_advice_that_would_misread_it(read):
    with pytest.raises(InputError) as refusal:
        read("0 1 0 1\n1 0 1 0\n0 1 0 1\n1 0 1 0\n")
    assert re.findall(r"\w+=\w+", str(refusal.value)) == ["format=matrix"]


def test_agents_are_sorted_whatever_the_order_of_lines(read):
    assert read("from,to\nb,10\nC,9\na,9\n").nodes == (9, 10, "a", "b", "C")


@pytest.mark.parametrize(
    ("text", "settings", "advice", "mended", "links"),
    [
        ("a b\nb c\nThe end\n", "", "Remove it", "a b\nb c\n", "a-b b-c"),
        ("from,to\na,b\nb,NA\n", "", "Mend the line", "from,to\na,b\nb,c\n", "a-b b-c"),
        ("from,to\nLee, A,b\n", "", "in quotes", 'from,to\n"Lee, A",b\n', "Lee,A-b"),
        ("1-2\n2-3\n", "", "has two columns", "1,2\n2,3\n", "1-2 2-3"),
        (
            "from,to,n,note\na,b,1,500,\nb,c,2.5,\n",
            "weight=n",
            "in quotes",
            'from,to,n,note\na,b,"1,500",\nb,c,2.5,\n',
            "a-b=1500 b-c=2.5",
        ),
        ("0 1\n1\n1 0\n", "format=matrix", "Write 0", "0 1\n1 0\n", "0-1"),
        (",a,b,Sum\na,0,1,1\nb,1,0,1\n", "format=matrix", "Remove", ",a,b\na,0,1\nb,1,0\n", "a-b"),
        ("*Vertices 2\n*Matrix\n0 1\n1 0\n", "", "as .Edges", "*Vertices 2\n*Edges\n1 2\n", "1-2"),
        (
            "id,x,y\n1,1,0\n2,0,1\n",
            SIDES,
            "empty corner",
            ",x,y\n1,1,0\n2,0,1\n",
            "(1,1)-(2,x) (1,2)-(2,y)",
        ),
        (WEIGHED + "2 1 1,5\n", "weight=weight", "decimal point", WEIGHED + "2 1 1.5\n", "1-2=1.5"),
        (WEIGHED.replace("2 2 1", "2 2 999"), "", "line of sizes", WEIGHED + "2 1 7\n", "1-2"),
        (WEIGHED + "2 1 7\n2 1 7\n", "", "Save it again", WEIGHED + "2 1 7\n", "1-2"),
        (GEXF[:-9] % "", "", "Save it again", GEXF % "", "a-b b-c"),
        (GRAPHML % "" * 2, "", "by itself", GRAPHML % "", "a-b b-c"),
    ],
)
def test_a_file_mended_as_advised_gives_the_network(read, text, settings, advice, mended, links):
    with pytest.raises(InputError, match=advice):
        read(text, settings)
    assert links_of(read(mended, settings)) == written(links)


@pytest.mark.parametrize(
    ("name", "write"), [("a.json", nx.write_gml), ("a.adjlist", nx.write_adjlist)]
)
def test_a_graph_saved_as_advised_is_read(tmp_path, name, write):
    graph = nx.Graph([("Ann Lee", "Bo"), ("Bo", "Cy")])
    write(graph, tmp_path / name)
    with pytest.raises(InputError, match=r"Save it with nx\.write_graphml"):
        parse_network(tmp_path / name)
    nx.write_graphml(graph, tmp_path / "a.graphml")
    assert links_of(parse_network(tmp_path / "a.graphml")) == written("AnnLee-Bo Bo-Cy")


@pytest.mark.parametrize("top", ["% asym unweighted", "# Directed graph: roads.txt"])
def test_a_comment_that_calls_the_links_directed_gives_a_note(read, top):
    assert "played both ways" in read(f"{top}\n1 2\n2 3\n").notes[0]


def test_the_limit_holds_for_what_is_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(readers, "MAX_BYTES", 10_000)
    (tmp_path / "links.txt.gz").write_bytes(gzip.compress(b"1 2\n" * 10_000))
    with pytest.raises(InputError, match="larger than the limit"):
        parse_network(tmp_path / "links.txt.gz")
    (tmp_path / "links.txt.gz").write_bytes(gzip.compress(b"1 2\n" * 2_500))
    assert links_of(parse_network(tmp_path / "links.txt.gz")) == written("1-2")


def test_a_study_file_takes_settings_and_paths_from_its_own_folder(tmp_path):
    (tmp_path / "links.csv").write_text("id,u,v,n\n1,a,b,2\n2,b,c,3\n")
    (tmp_path / "study.toml").write_text(
        'players = ["learner:alpha=0.5,beta=1"]\nmethods = ["simulate"]\n[axes]\n'
        'network = ["links.csv:source=u,target=v,weight=n", "links.csv:source=u,target=v"]\n'
    )
    (axis,) = ipdsim.Study.from_file(tmp_path / "study.toml").axes
    assert list(map(links_of, axis.values)) == [written("a-b=2 b-c=3"), written("a-b b-c")]
