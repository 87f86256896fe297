"""Words that say how somebody asks, and not what about."""

import re

_GRAMMAR = """
about an and any are as at be been but by can could did do does for from get had has have here how if in is it its just
me my no not of on or please should show so some tell than that the them then there these they this those to was we were
what when where which who why will with would you your
aber das dem den der des die ein eine einen es ich ist mit und von was welche welcher wenn werden wie wird wo zu
au ce comment dans de du en est et il la le les ne pas pour qu quand que quel quelle qui se un une
al con cuando cuál cómo del el hay las lo los para por qué si una
где если как какое какой когда ли на не что это
"""
GRAMMAR = frozenset(_GRAMMAR.split())  # these say nothing, and the others little

_ENGLISH = """
able about above according across actual add after again against ahead all allow almost along already also although
always among and another answer any anybody anyone anything anywhere appear around article ask available away back
basic because become been before begin beginning behave behaviour behavior behind being below best better between big
both bottom brief bring broken call called came can cannot case cause certain change chapter check choose clear code
come compare concise confirm consider contain content continue correct could cover curious current deal define
definition describe description detail did didn does doesn doing don done down during each early easy either else end
enough entire even ever every everything exact example exist expect explain explanation far feel fetch few figure file
find fine first fix focus follow for found from full function further gave general get getting gist give given glance
goes going gone good great had handle handled happen has have hello help here high how idea important include info
information inside instead interest into isn issue its just keep kind know language last later learn least leave less
let level like line link list little load log long look made main make many matter may maybe mean meant mention method
might mind module more most much must name near need never new next nice not note nothing now okay old once one only
open opening other our out output over overview own page paragraph part people place plain please point possible print
probable problem produce project provide purpose put question quick quite quote rather read real reason recommend
regard relate remind report result return right rough run said same say section see seem sentence set several shall
short should show simple since site skim small some somebody someone something somewhere sorry sort source specific
start state step still stuff such suggest summarise summarize summary support suppose sure take talk tell term test
text than thank that the their them then there these they thing think this those though thought three through time
title today together told too top topic total treat tried try turn two under understand until upon use used useful
user usual value various very walk want was way website well went were what whatever when whenever where whether which
while who whole whose why will with within without wonder word work worth would write written wrong yes yet you your
doc docs document documentation readme
accept argument attribute declare default difference display flag option parameter
"""
_OTHERS = """
aber alle bitte datei dazu dieser diese dieses erkläre etwas gibt kannst lies macht nicht oder sagt steht über unter
warum welche wenn werden wird avec cette comment dans explique fichier lis peux pour pourquoi quel quelle quoi sont
abre ahora espera öffne warte ouvre attends открой прочитай файл покажи
archivo cómo cuál dice dime esta este explica favor para puedes qué sobre
"""
COMMON = frozenset((_ENGLISH + _OTHERS).split())

_UNSPACED = """
为什么 是什么 怎么样 告诉我 有没有 是不是 什么 怎么 怎样 如何 哪些 哪个 哪里 多少 是否 可以 能否 应该
需要 这个 那个 这份 这篇 一下 关于 文件 文档 页面 内容 里面 说明 解释 介绍 总结 阅读 查看 看看 帮我
提到 意思 作用 开头 部分 使用 然后 以及 简单 大概 主要 相关 方法 步骤 请 的 了 吗 呢 是 在 和 我
你 里 它 把 读 说 讲 有 要 ファイル ドキュメント ページ 説明 意味 確認 最初 冒頭 部分 場合 簡単 要約
何 教 読 書 見 파일 문서 내용 설명 알려 무엇 어떻게 주세요 해줘 대해 읽고 처음 에서
显示 顯示 表示 표시 打开 打開 開いて ください 열어
"""
COMMON_UNSPACED = re.compile("|".join(_UNSPACED.split()))
