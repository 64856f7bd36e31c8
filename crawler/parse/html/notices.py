"""How sites word the pages that stand in for content. Every pattern reads text in lower case.

A pattern that ends in TITLE must match a whole title or first line. The others are searched for in the text.
"""

import re

NOT_FOUND_TITLE = re.compile(
    r"(?:(?:oops|whoops|sorry|uh[- ]oh|error|http|404)\W*)*"
    r"(?:404(?: error| page)?|(?:(?:the |this |that )?(?:page|file|document|article|content|resource) )?"
    r"(?:was |is )?(?:not found|(?:could|can) ?n?[o']t be found|does ?n[o']t exist)"
    r"|(?:we )?(?:could|can) ?n?[o']t find (?:that|the|this) page.*"
    r"|(?:the page|that page) you(?:'re| are| were)? (?:looking for|requested) .*"
    r"|seite nicht gefunden|page (?:introuvable|non trouvée)|página no encontrada|página não encontrada"
    r"|pagina non trovata|pagina niet gevonden|страница не найдена|ページが見つかりません(?:でした)?"
    r"|页面(?:未找到|不存在)|找不到[页頁]面|페이지를 찾을 수 없습니다)(?:\W+404)?\W*"
)
APOLOGY = re.compile(
    r"you(?:'re| are| were)? (?:looking for|requested|tried|trying)|requested (?:url|page)|sorry|oops|"
    r"go (?:back|home|to)|back to|home ?page|return to|check the|(?:page|it) (?:may|might|has|does)|we could"
)
EXPLANATION = re.compile(
    r"\b(?:returns?|returned|responds?|means|occurs|indicates|raised|status code|api)\b(?! to)"
)

WALL_TITLE = re.compile(
    r"(?:just a moment|attention required|checking your browser.*|are you a (?:robot|human)|one more step"
    r"|(?:please )?verify(?:ing)? (?:that )?you are (?:a )?human.*|making sure you're not a bot|ddos-guard"
    r"|pardon our interruption|(?:human|bot) verification|.*security checkpoint|.*you have been blocked"
    r"|client challenge|one moment,? please|request rejected|robot check|verifying your browser)\W*"
)
WALL = re.compile(
    r"(?:verify|verifying|confirm|prove|make sure) (?:that )?you(?: are|'re) "
    r"(?:(?:a )?human|not a (?:ro)?bot)"
    r"|(?:checking|verifying) (?:your browser|if the site connection)|unusual traffic from your"
    r"|enable javascript and cookies to continue|incapsula incident|your request is being verified"
    r"|you don't have permission to access .*reference|the requested url was rejected"
    r"|review the security of your connection"
)

LOGIN_TITLE = re.compile(
    r"(?:please )?(?:(?:log|sign)[ -]?(?:in|on)(?: to .*| with .*| required| or .*)?|single sign-on"
    r"|authentication required|anmeld\w+|connexion|se connecter|iniciar sesión|entrar|accedi|inloggen|вход"
    r"|войти|ログイン|サインイン|登录|登入|로그인)\W*"
)
LOGIN_BUTTON = re.compile(r"(?:(?:log|sign)[ -]?in|continue) (?:with|using|via) |single sign-on|\bsso\b")

OUTAGE_TITLE = re.compile(
    r"(?:(?:sorry|error|50\d)\W*)*(?:(?:(?:the |this |our )?\w+ )?(?:is |are )?(?:currently |temporarily )?"
    r"(?:(?:down|offline|closed) for (?:\w+ )?maintenance|under(?:going)? (?:\w+ )?maintenance)"
    r"|(?:service|site|website) (?:is )?(?:temporarily |currently )?(?:unavailable|offline)"
    r"|temporarily (?:unavailable|offline)|(?:we'll |we will )?be (?:right back|back (?:soon|shortly))"
    r"|briefly unavailable for scheduled maintenance.*|maintenance in progress|bad gateway"
    r"|error establishing a database connection|wartungsarbeiten|site en maintenance"
    r"|(?:sitio |site )?(?:en mantenimiento|em manutenção|in manutenzione)|технические работы"
    r"|(?:ただいま)?メンテナンス中(?:です)?|(?:系统|网站)?维护中|(?:시스템 |서비스 )?점검 중(?:입니다)?)\W*"
)
OUTAGE = re.compile(r"maintenance|unavailable|offline|upgrad|wartung|mantenimiento|manutenção")
PROMISE_TO_RETURN = re.compile(
    r"\bwe(?:'ll| will| should| expect to) be (?:right )?back|(?:will|should) be back (?:soon|shortly|online)"
    r"|\bback (?:soon|shortly|in a few)|please (?:check back|try again|come back)|sorry for (?:the|any) incon"
    r"|\bwe(?:'re| are) (?:currently |temporarily )?(?:down|performing|undergoing|doing|carrying out)"
    r"|(?:site|docs|documentation) (?:is|are) (?:currently |temporarily )?(?:down|under|offline)"
    r"|bald wieder|bientôt de retour|volveremos|voltaremos"
)
INSTRUCTION = re.compile(r"\b(?:when|if|while|during|to (?:enable|turn|put|show)|you can|visitors|users)\b")

ASKS_FOR_SCRIPTS = re.compile(
    r"(?:enable|turn on|activate|requires?|needs?|without) javascript|javascript (?:is |must be |to be )"
    r"(?:required|disabled|enabled|needed|not available)|aktivieren sie javascript|javascript aktivieren"
    r"|active[rz] (?:le )?javascript|(?:activ|ativ|habilit)\w+ (?:el |o )?javascript|включите javascript"
    r"|javascript ?を有効|[启开][用启] ?javascript"
)
_LOADING = (
    r"please wait|loading|initiali[sz]ing|redirecting|wird geladen|lädt|laden|lade|bitte warten"
    r"|chargement(?: en cours)?|veuillez patienter|cargando|carregando|a carregar|caricamento(?: in corso)?"
    r"|bezig met laden|laddar|laster|indlæser|ladataan|ładowanie|wczytywanie|načítání|betöltés|yükleniyor"
    r"|se încarcă|φόρτωση|загрузка|загружается|завантаження|טוען|جار[يٍ]? التحميل|memuat|đang tải|กำลังโหลด"
    r"|लोड हो रहा है|読み込み中(?:です)?|ロード中|正在加载中?|加载中|載入中|请稍[候后]|로딩 ?중|불러오는 중"
)
PLACEHOLDER = re.compile(rf"(?>(?:(?:{_LOADING})(?>(?:[\w ]{{0,25}}(?:\.\.\.|…))?)\W*+)+)")
"""Matches the whole of a text that only asks the reader to wait."""

COOKIES = re.compile(r"cookie|consent|クッキー|쿠키|куки")
COOKIE_NOTICE = re.compile(
    r"\b(?:we|(?:this|our) (?:web ?)?site) uses? (?:\w+ ){0,3}cookies|accept (?:all )?cookies"
    r"|(?:verwende|nutz|utilis|utiliz|usa|gebruik|использу)\w* (?:\w+ ){0,2}cookie"
    r"|使用.{0,3}cookie|cookieを使用"
)

FORWARDING = re.compile(
    r"redirect|moved|forward|weiter(?:ge)?leit|redirig|redirec|перенаправ|跳转|重定向|リダイレクト|移動|이동"
)
